package yamldoc

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var (
	syntaxLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// templateAction is one outside a quoted string, at the start of a line or of a value.
	templateAction = regexp.MustCompile(`^(- )?([\w./-]+: +)?(\{\{|\{%|<%|#<|#%)`)
	// The library counts lines from 0 in these errors, and from 1 in the others.
	fromZero = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

const renderFirst = "if this is a template, render it first"

// IsTemplateError reports whether a file failed to parse as a template would.
func IsTemplateError(err error) bool { return strings.Contains(err.Error(), renderFirst) }

func hasTemplateAction(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.ContainsAny(line, "{<%") && templateAction.MatchString(line[:min(len(line), longestKey)]) {
			return true
		}
	}
	return false
}

func (c *converter) syntaxError(err error, text string) error {
	message, line := err.Error(), 1
	if match := syntaxLine.FindStringSubmatch(message); match != nil {
		message = message[len(match[0]):]
		if number, err := strconv.Atoi(match[1]); err == nil {
			if line = number; fromZero.MatchString(message) {
				line = min(line+1, 1+strings.Count(strings.TrimRight(text, "\n"), "\n"))
			}
		}
	}
	source := file{text: text}
	switch {
	case strings.HasPrefix(message, "exceeded max depth"):
		return c.errorAt(line, errTooDeep)
	case strings.Contains(message, "cannot start any token") && strings.HasPrefix(strings.TrimLeft(source.line(line), " "), "\t"):
		message = "indented with a tab; use spaces"
	case strings.HasPrefix(source.line(line), "```"):
		message = "this is a Markdown fence; remove it"
	case strings.Contains(source.line(line-1)+source.line(line), "\u00a0"):
		message += "; replace the no-break space here or on the line above with a space"
	case hasTemplateAction(text): // The line may be where the faulty map starts.
		message += "; " + renderFirst
	}
	return c.errorAt(line, errors.New("not valid YAML: "+message))
}

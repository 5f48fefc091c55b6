package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/corbel-sdk/corbel/internal/redact"
)

// A colour is the parameter of an ANSI style.
type colour string

const (
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "1;31"
	green  colour = "32"
	yellow colour = "1;33"
	blue   colour = "1;34"
)

// A printer writes lines, and remembers the first failure.
type printer struct {
	w io.Writer
	// width is zero unless w is a terminal.
	width            int
	terminal, colour bool
	err              error
}

func newPrinter(w io.Writer) *printer {
	p := &printer{w: w}
	if file, ok := w.(*os.File); ok {
		p.terminal = term.IsTerminal(int(file.Fd()))
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
			p.width, p.colour = cmp.Or(width, 80), os.Getenv("NO_COLOR") == ""
		}
	}
	return p
}

// safe is for any text that may come from the input or from a cluster.
func safe(text any) string { return redact.Controls(fmt.Sprint(text)) }

// paint makes text safe, and colours it on a terminal.
func (p *printer) paint(c colour, text any) string {
	if !p.colour {
		return safe(text)
	}
	return "\x1b[" + string(c) + "m" + safe(text) + "\x1b[0m"
}

// write is for a document, which must reach a file or a pipe as it is. A terminal gets it spelled out.
func (p *printer) write(text string) {
	if p.terminal {
		text = redact.Lines(text)
	}
	p.raw(text)
}

func (p *printer) raw(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, text)
	}
}

// painted finds the styles that paint writes.
var painted = regexp.MustCompile("\x1b\\[(?:0|1|2|32|1;3[134])m")

// line spells out whatever its caller has not, so that no command can forget to.
func (p *printer) line(text string) {
	var spelled strings.Builder
	done := 0
	if p.colour {
		for _, style := range painted.FindAllStringIndex(text, -1) {
			spelled.WriteString(redact.Lines(text[done:style[0]]) + text[style[0]:style[1]])
			done = style[1]
		}
	}
	p.raw(spelled.String() + redact.Lines(text[done:]) + "\n")
}

func (p *printer) linef(format string, args ...any) { p.line(fmt.Sprintf(format, args...)) }

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// json spells out controls inside the strings too: an escape alone would be undone by jq -r.
func (p *printer) json(value any) error {
	text, err := encodeJSON(value)
	p.raw(jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		var plain string
		if json.Unmarshal([]byte(quoted), &plain) != nil || redact.Lines(plain) == plain {
			return quoted
		}
		quoted, _ = encodeJSON(redact.Lines(plain)) // Any string can be encoded.
		return strings.TrimSpace(quoted)
	}))
	return err
}

func encodeJSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.String(), err
}

// listed writes the first few of some names.
func listed(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// count writes "1 error" or "2 errors".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

package schema

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// The limits of one object.
const (
	// mostPatternSteps bounds the sum of each string's length times its pattern's size.
	mostPatternSteps = 30_000_000
	// Compiling a pattern costs about as much as matching this many bytes.
	leastLength = 300
	// mostWrongItems bounds those of one list or map. The validator compares each fault with all the others.
	mostWrongItems = 500
	// mostFaults are located in a built-in object.
	mostFaults = 500
)

// patternSize estimates the instructions of a pattern, without writing out its repeats.
func patternSize(text string) int {
	var size func(*syntax.Regexp) int
	size = func(re *syntax.Regexp) int {
		sum := 1
		if re.Op == syntax.OpLiteral {
			sum = len(re.Rune)
		}
		for _, sub := range re.Sub {
			sum += size(sub)
		}
		if re.Op == syntax.OpRepeat {
			sum *= max(re.Min, re.Max, 1)
		}
		return sum
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return len(text)
	}
	return size(parsed)
}

// costlyText returns the path to the string at which an object's patterns come to too many steps.
func (n *node) costlyText(value any, steps *int) (path []string, found bool) {
	if n == nil {
		return nil, false
	}
	for _, branches := range [][]*node{n.allOf, n.anyOf, n.oneOf, n.not} {
		for _, branch := range branches {
			if path, found = branch.costlyText(value, steps); found {
				return path, true
			}
		}
	}
	switch value := value.(type) {
	case string:
		if n.pattern != nil {
			size := n.pattern.size()
			*steps += size * len(value)
			return nil, *steps > mostPatternSteps || size*leastLength > mostPatternSteps
		}
	case []any:
		for i, item := range value {
			if path, found = n.items.costlyText(item, steps); found {
				return slices.Insert(path, 0, strconv.Itoa(i)), true
			}
		}
	case tree.Map:
		names := make([]string, 0, 16)
		for name := range value {
			names = append(names, name)
		}
		slices.Sort(names) // so that it is the same string in each run
		for _, name := range names {
			if path, found = n.field(name).costlyText(value[name], steps); found {
				return slices.Insert(path, 0, name), true
			}
		}
	}
	return nil, false
}

func costlyPattern(steps []string) Fault {
	path := tree.Join(steps...)
	return Fault{
		Class: InvalidValue, Field: corbel.Path(path), Fix: "shorten the value, or simplify the pattern in the CRD", overLimit: true,
		Message: fmt.Sprintf("%s: matching the CRD's patterns would take more than %d steps", path, mostPatternSteps),
	}
}

// tooWrong returns the path to a list or a map with more wrong items than the validator can report in good time.
func (n *node) tooWrong(value any) (path []string, found bool) {
	if n == nil {
		return nil, false
	}
	wrong := 0
	visit := func(step string, child *node, item any) {
		if found || new(screen).meets(child, item) {
			return
		}
		if path, found = child.tooWrong(item); found {
			path = slices.Insert(path, 0, step)
		}
		wrong++
		found = found || wrong > mostWrongItems
	}
	for i, item := range tree.As[[]any](value) {
		visit(strconv.Itoa(i), n.items, item)
	}
	fields := tree.As[tree.Map](value)
	for _, name := range tree.Keys(fields) {
		visit(name, n.field(name), fields[name])
	}
	return path, found
}

func manyWrongItems(steps []string) Fault {
	path := tree.Join(steps...)
	return Fault{
		Class: InvalidValue, Field: corbel.Path(path), Fix: "check a few of them alone, to see what is wrong",
		Message: fmt.Sprintf("%s: more than %d of its items break the CRD's schema", path, mostWrongItems),
	}
}

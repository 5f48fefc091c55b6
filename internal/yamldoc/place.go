package yamldoc

import (
	"sort"
	"strconv"
	"strings"
	"sync"
)

type file struct {
	name, text string

	once sync.Once
	// marks are the starts of some lines, about markGap bytes apart.
	marks []mark
}

type mark struct{ line, offset int }

// longestLine keeps the cost of a finding from growing with a file that is all on one line.
const longestLine = 2048

const markGap = 512

// line returns "" for one that is too long to show. A part of it might hold part of a credential, and not look like one.
func (f *file) line(number int) string {
	f.once.Do(f.index)
	if number < 1 {
		return ""
	}
	from := f.marks[sort.Search(len(f.marks), func(i int) bool { return f.marks[i].line > number })-1]
	rest := f.text[from.offset:min(from.offset+markGap+longestLine+1, len(f.text))]
	for range number - from.line {
		if _, rest, _ = strings.Cut(rest, "\n"); rest == "" {
			break
		}
	}
	if line, _, _ := strings.Cut(rest, "\n"); len(line) <= longestLine {
		return line
	}
	return ""
}

func (f *file) index() {
	for at := (mark{line: 1}); ; {
		f.marks = append(f.marks, at)
		from := min(at.offset+markGap, len(f.text))
		length := strings.IndexByte(f.text[from:], '\n')
		if length < 0 {
			return
		}
		next := from + length + 1
		at = mark{at.line + strings.Count(f.text[at.offset:next], "\n"), next}
	}
}

// A spot is where a value is written: for a map's entry, where its key is.
type spot struct {
	key          string
	line, column int32
	// literalLine is the line of the "|" that opens a literal block.
	literalLine int32
	isList      bool
	// isFile marks a string that is the whole of its file.
	isFile   bool
	children []spot
}

func (s *spot) child(step string) *spot {
	if s.literalLine > 0 || s.isFile {
		if line, err := strconv.ParseInt(step, 10, 32); err == nil {
			return &spot{line: s.literalLine + 1 + int32(line)}
		}
	}
	if s.isList {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(s.children) {
			return &s.children[i]
		}
		return nil
	}
	for i := range s.children {
		if s.children[i].key == step {
			return &s.children[i]
		}
	}
	return nil
}

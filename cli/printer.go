package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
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
	width  int
	colour bool
	err    error
}

func newPrinter(w io.Writer) *printer {
	p := &printer{w: w}
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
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

func (p *printer) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, text)
	}
}

func (p *printer) line(text string) { p.write(text + "\n") }

func (p *printer) linef(format string, args ...any) { p.line(fmt.Sprintf(format, args...)) }

func (p *printer) json(value any) error {
	encoder := json.NewEncoder(p.w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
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

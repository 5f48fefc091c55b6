package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
)

// mostLive bounds the live area, which must fit on the screen to be redrawn.
const mostLive = 8

// A display shows progress: redrawn in place on a terminal, and line by line elsewhere.
type display struct {
	*printer
	running  []corbel.Ref
	waitsFor map[corbel.Ref]string
	finished int
	// drawn counts the lines of the live area.
	drawn int
}

func newDisplay(p *printer) *display { return &display{printer: p, waitsFor: map[corbel.Ref]string{}} }

func (d *display) handle(event deploy.Event) {
	d.clear()
	ref, plain := event.Change.Ref, d.width == 0
	switch event.Kind {
	case deploy.Note:
		d.line(d.paint(faint, event.Message))
	case deploy.Started:
		d.running = append(d.running, ref)
	case deploy.Waiting:
		if plain && d.waitsFor[ref] != event.Message {
			d.linef("%-9s %s: %s", "waiting", safe(ref), safe(event.Message))
		}
		d.waitsFor[ref] = event.Message
	case deploy.Finished:
		d.running, d.finished = slices.DeleteFunc(d.running, func(other corbel.Ref) bool { return other == ref }), d.finished+1
		if plain && event.Change.Action != deploy.Unchanged {
			d.linef("%-9s %s", "done", safe(ref)+outcome(event.Change))
		}
	}
	if !plain {
		d.draw()
	}
}

func outcome(change deploy.Change) string {
	if change.State == deploy.Failed || change.Action == deploy.Skip {
		return ": not applied"
	}
	return ""
}

func (d *display) draw() {
	lines := []string{fmt.Sprintf("%d done, %d under way", d.finished, len(d.running))}
	for _, ref := range d.running[:min(len(d.running), mostLive)] {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  %s: %s", ref, d.waitsFor[ref]), ": "))
	}
	for _, line := range lines {
		text := []rune(safe(line))
		d.line(string(text[:min(len(text), d.width-1)])) // A line that wrapped would throw the count off.
	}
	d.drawn = len(lines)
}

func (d *display) clear() {
	if d.drawn > 0 {
		d.raw(fmt.Sprintf("\x1b[%dA\x1b[J", d.drawn))
		d.drawn = 0
	}
}

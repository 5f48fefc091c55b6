package corbel

import "fmt"

// An Origin says where something in a bundle came from.
type Origin struct {
	// Blocks names the blocks that rendered it: several, if their output merged.
	Blocks []string
	// Carrier is the object that a release was read out of, such as a Flux
	// HelmRelease. It is zero for everything else.
	Carrier Ref
	// AppliedBy is the Flux Kustomization or Argo CD Application whose path holds
	// it. It is zero if none is known to.
	AppliedBy Ref
	// Locator finds its fields in the files that it was read from. It is nil
	// for something just rendered.
	Locator Locator
}

// Position returns where a field is written. For a field that is not written,
// it returns the nearest parent that is. An index after a multi-line string, as
// in "command[2][0]", picks a line of it. It is zero if there is no file.
func (o Origin) Position(field Path) Position {
	if o.Locator == nil {
		return Position{}
	}
	return o.Locator.Locate(field)
}

// A Locator finds fields in files.
type Locator interface {
	Locate(field Path) Position
}

// A Position is a place in a file. Lines and columns start at 1.
type Position struct {
	File   string
	Line   int
	Column int
	// Text is the whole line. It may hold a secret.
	Text string
}

// String returns "file:line".
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

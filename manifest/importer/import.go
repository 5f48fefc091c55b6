// Package importer turns a bundle that was read from YAML into a Go program.
//
// It proposes a typed block for each object and release that has one, renders
// the proposals together, and keeps those that give the input back. The rest
// become [corbel.YAML] and [corbel.Release] blocks. So the program renders the
// same objects, once the API server's defaults are filled in, and the same
// effective chart values. Each exception has a [Note].
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/plain"
)

// Options adjust [Import]. The zero value changes nothing of the input, and writes no secret.
type Options struct {
	// Name is the cluster's. Empty means the bundle's own, or else "imported".
	Name string
	// IngressToGateway replaces Ingresses with Gateways and HTTPRoutes.
	IngressToGateway bool
	// GatewayClass is the class of those Gateways. Empty means the input's only one, or else the Ingress's class.
	GatewayClass string
	// WithSecrets writes Secrets' data and private keys into the program.
	WithSecrets bool

	_ grow.Room
}

// A Program is a main package that describes one cluster.
type Program struct {
	// Source is its one file, formatted. Which blocks are typed may change between releases.
	Source []byte
	// Cluster is the value that it gives to cli.Main.
	Cluster corbel.Cluster
	// Notes have those that need action first.
	Notes []Note
	// Typed and Raw count the objects, releases and manifests that have a block of their own kind, and the rest.
	Typed, Raw int
}

// A Note is something to know about a [Program].
type Note struct {
	// Of is what it is about. It is zero for the whole program.
	Of corbel.Ref
	// At is where that is written, if it is known. It has no Text.
	At corbel.Position
	// Message is for people.
	Message string
	// ToDo says that the program lacks something until you act. It has a TODO comment there.
	ToDo bool
}

// String returns a form such as "db.yaml:3: Secret shop/db: its data is left out".
func (n Note) String() string {
	text := n.Message
	if n.Of != (corbel.Ref{}) {
		text = n.Of.String() + ": " + text
	}
	if n.At.File != "" {
		text = n.At.String() + ": " + text
	}
	return text
}

// Import writes the program that renders a bundle. It does not change the bundle, and
// the same bundle always gives the same program.
func Import(b *corbel.Bundle, options Options) (*Program, error) {
	if b == nil {
		return nil, errors.New("the bundle is nil; read one with manifest.Read")
	}
	if options.GatewayClass != "" && !options.IngressToGateway {
		return nil, errors.New("Options.GatewayClass is for converted Ingresses; set IngressToGateway too")
	}
	b, err := plain.Bundle(b)
	if err != nil {
		return nil, err
	}
	j := &job{in: b, options: options, byRef: map[corbel.Ref]*item{}, cluster: corbel.Cluster{
		Name: cmp.Or(options.Name, b.Facts.Name, "imported"), Kubernetes: b.Facts.Kubernetes, Distribution: b.Facts.Distribution,
		Network: b.Facts.Network, NodePools: b.Facts.NodePools, Mirror: b.Mirror, Namespace: b.Namespace,
	}}
	if b.Owner != cmp.Or(b.Namespace, "platform") {
		j.cluster.Owner = b.Owner
	}
	if _, err := j.cluster.Render(); err != nil {
		return nil, err
	}
	j.collect()
	if !options.WithSecrets {
		j.withholdSecrets()
	}
	if options.IngressToGateway {
		j.convertIngresses()
	}
	j.makeRawBlocks()
	j.propose()
	j.settle()
	return j.finish()
}

// A job is one import.
type job struct {
	in      *corbel.Bundle
	options Options
	// cluster has no blocks until the end.
	cluster   corbel.Cluster
	items     []*item
	byRef     map[corbel.Ref]*item
	proposals []*proposal
	notes     []Note
}

func (j *job) finish() (*Program, error) {
	program := &Program{}
	for _, it := range j.items {
		j.cluster.Blocks = append(j.cluster.Blocks, it.blocks()...)
		if it.typed != nil || it.state == implied {
			program.Typed++
		} else if it.state != omitted {
			program.Raw++
		}
	}
	rendered, err := j.cluster.Render()
	if err != nil {
		return nil, fmt.Errorf("the input does not render as one cluster: %w", err)
	}
	j.audit(rendered)
	wires := j.wire(rendered)
	if !wires.isEmpty() {
		j.cluster.Blocks = append(j.cluster.Blocks, wires)
		if _, err := j.cluster.Render(); err != nil {
			return nil, fmt.Errorf("the input does not render as one cluster: %w", err)
		}
	}
	if program.Source, err = j.write(wires); err != nil {
		return nil, err
	}
	toDo := slices.DeleteFunc(slices.Clone(j.notes), func(n Note) bool { return !n.ToDo })
	program.Cluster, program.Notes = j.cluster, slices.Concat(toDo, slices.DeleteFunc(j.notes, func(n Note) bool { return n.ToDo }))
	return program, nil
}

// note tells of an item, or with nil of the whole program.
func (j *job) note(about *item, format string, args ...any) {
	j.record(about, "", false, format, args...)
}

// toDo is note for what the user must act on.
func (j *job) toDo(about *item, field corbel.Path, format string, args ...any) {
	j.record(about, field, true, format, args...)
}

func (j *job) record(about *item, field corbel.Path, toDo bool, format string, args ...any) {
	note := Note{Message: fmt.Sprintf(format, args...), ToDo: toDo}
	if about != nil {
		note.Of, note.At = about.ref, about.origin.Position(field)
		note.At.Text = "" // It may hold a secret.
	}
	j.notes = append(j.notes, note)
}

package importer

import (
	"errors"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A trial is the outcome of rendering the proposals together. Raw blocks declare nothing, so they are not in it.
type trial struct {
	bundle *corbel.Bundle
	byName map[string]*proposal
	faults map[*proposal]string
	// pins would mend differences.
	pins []pin
}

func (t *trial) passed() bool { return t.bundle != nil && len(t.faults)+len(t.pins) == 0 }

func (t *trial) blame(blocks []string, why string) {
	for _, name := range blocks {
		if p := t.byName[name]; p != nil && t.faults[p] == "" {
			t.faults[p] = why
		}
	}
}

// settle withdraws proposals until the rest give the input back. Each round pins a value or gives up a block, so it ends.
func (j *job) settle() {
	j.cluster.Provided = j.mayBeProvided()
	t := j.try(j.proposals, j.cluster.Provided)
	for ; !t.passed() && len(j.proposals) > 0; t = j.try(j.proposals, j.cluster.Provided) {
		for _, pin := range t.pins {
			if !pin.apply() {
				t.faults[pin.item.typed] = "it would set " + tree.Join(pin.steps...)
			}
		}
		j.proposals = slices.DeleteFunc(j.proposals, func(p *proposal) bool {
			why, faulty := t.faults[p]
			if faulty && p.second != nil {
				p.block, p.second = p.second, nil
				return false
			}
			if faulty {
				j.note(p.items[0], "it is not a %T: %s", p.value(), why)
				p.withdraw(installed)
			}
			return faulty
		})
	}
	if t.passed() {
		j.dropImplied(t.bundle)
	}
	j.narrowProvided()
}

func (p *proposal) withdraw(to state) {
	for _, it := range p.items {
		it.typed, it.state = nil, to
	}
}

func (j *job) try(proposals []*proposal, provided []corbel.Need) *trial {
	t := &trial{byName: map[string]*proposal{}, faults: map[*proposal]string{}}
	cluster := j.cluster
	cluster.Provided = provided
	for _, p := range proposals {
		cluster.Blocks, t.byName[p.String()] = append(cluster.Blocks, p), p
	}
	var err error
	if t.bundle, err = cluster.Render(); err != nil {
		problems, _ := errors.AsType[corbel.Problems](err)
		for _, problem := range problems {
			why := reason(problem)
			if p := t.byName[problem.Block]; p != nil && slices.Contains(p.pinned, string(problem.Field)) {
				why = "it must set " + string(problem.Field) + ", which the input leaves at the chart's default"
			}
			t.blame([]string{problem.Block}, strings.ReplaceAll(why, problem.Block, "it"))
		}
		if len(t.faults) == 0 {
			t.blame(tree.Keys(t.byName), reasons(err))
		}
		return t
	}
	for _, out := range itemsOf(t.bundle) {
		in := j.byRef[out.ref]
		switch {
		case isBareNamespace(out):
		case in == nil || in.state != installed && in.state != implied:
			if t.blame(out.origin.Blocks, "it would add "+out.ref.String()); len(t.faults) == 0 {
				t.blame(tree.Keys(t.byName), "it would bring in "+out.ref.String())
			}
		case in.release != nil && in.typed != nil:
			t.compareValues(in, out)
		case in.typed != nil && t.byName[in.typed.String()] != nil:
			if path, differs := in.differsFrom(out); differs {
				t.blame([]string{in.typed.String()}, "it would change "+path)
			}
		default:
			if in.state == installed && in.typed == nil && in.object != nil { // Render will merge the two.
				if conflicts := tree.Conflicts(in.object, out.object); len(conflicts) == 0 {
					out.object = tree.Overlay(in.object, out.object)
				} else {
					t.blame(out.origin.Blocks, "it would change "+conflicts[0].Path+" of "+out.ref.String())
				}
			}
			if path, differs := in.differsFrom(out); differs {
				t.blame(out.origin.Blocks, "it would change "+path+" of "+out.ref.String())
			}
		}
	}
	return t
}

// dropImplied leaves out what another block renders whole, such as a route's grant or an implementation's class.
func (j *job) dropImplied(rendered *corbel.Bundle) {
	for _, out := range itemsOf(rendered) {
		switch in := j.byRef[out.ref]; {
		case in == nil || isBareNamespace(out):
		case in.typed == nil:
			if _, differs := in.differsFrom(out); !differs {
				in.state = implied
			}
		case len(out.origin.Blocks) > 1 && in.object != nil:
			others := slices.DeleteFunc(slices.Clone(j.proposals), func(p *proposal) bool { return p == in.typed })
			if j.try(others, j.cluster.Provided).passed() {
				j.proposals = others
				in.typed.withdraw(implied)
			}
		}
	}
}

// audit tells of what the whole program renders and the input does not have.
func (j *job) audit(rendered *corbel.Bundle) {
	var namespaces []string
	for _, out := range itemsOf(rendered) {
		if in := j.byRef[out.ref]; in == nil || in.state == omitted || in.state == unfinished {
			namespaces = append(namespaces, out.ref.Name) // A trial lets nothing else through.
		} else if path, differs := in.differsFrom(out); differs {
			j.toDo(in, corbel.Path(path), "%s does not render as the input has it; compare the two", path)
		}
	}
	if len(namespaces) > 0 {
		j.note(nil, "the program also creates the namespaces that the input uses and does not define: %s", listed(namespaces))
	}
}

// itemsOf returns what a bundle installs.
func itemsOf(b *corbel.Bundle) (items []*item) {
	for _, m := range b.Manifests {
		items = append(items, &item{ref: m.Ref(), origin: m.Origin, manifest: &m})
	}
	for _, r := range b.Releases {
		items = append(items, &item{ref: r.Ref(), origin: r.Origin, release: &r})
	}
	for _, o := range b.Objects {
		items = append(items, &item{ref: o.Ref(), origin: o.Origin, object: o.Object})
	}
	return items
}

func isBareNamespace(it *item) bool {
	return it.is(gvk.Namespace) && len(tree.As[tree.Map](it.object, "metadata")) == 1
}

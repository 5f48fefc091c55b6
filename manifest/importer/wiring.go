package importer

import (
	"errors"
	"slices"

	"github.com/corbel-sdk/corbel"
)

// wiring is what a bundle holds beside objects, releases and manifests. The program has a block that does the same.
type wiring struct {
	order        []dependency
	retained     []corbel.Retention
	restrictions []corbel.Ref
	deferred     []corbel.Deferred
	flows        []corbel.Flow
	nodeFiles    []corbel.NodeFile
	amendments   []corbel.Amendment
}

func (wiring) String() string { return "main.wiring" }

func (w wiring) isEmpty() bool {
	return len(w.order)+len(w.retained)+len(w.restrictions)+len(w.deferred)+len(w.flows)+len(w.nodeFiles)+len(w.amendments) == 0
}

func (w wiring) Render(s *corbel.Scope) error {
	for _, d := range w.order {
		for _, first := range d.first {
			for _, then := range d.then {
				s.Order(first, then, d.Why)
			}
		}
	}
	for _, retention := range w.retained {
		s.Retain(retention.Of, retention.Why)
	}
	for _, ref := range w.restrictions {
		s.Restrict(ref)
	}
	for _, value := range w.deferred {
		s.Defer(value)
	}
	var errs []error
	for _, flow := range w.flows {
		errs = append(errs, s.AddFlow(flow))
	}
	for _, file := range w.nodeFiles {
		errs = append(errs, s.AddNodeFile(file))
	}
	for _, amendment := range w.amendments {
		errs = append(errs, s.Amend(amendment))
	}
	return errors.Join(errs...)
}

// wire gathers what the input has and the blocks do not bring by themselves.
func (j *job) wire(rendered *corbel.Bundle) wiring {
	w := wiring{flows: j.in.Flows}
	after := membersOf(rendered)
	for _, file := range j.in.NodeFiles {
		if !j.options.WithSecrets && holdsKey(file.Content) {
			j.toDo(&item{ref: file.Ref(), origin: file.Origin}, "", "it is left out, as it holds a private key; deliver it by other means, "+orAsk)
			continue
		}
		file.Origin = corbel.Origin{}
		w.nodeFiles, after[file.Ref()] = append(w.nodeFiles, file), []corbel.Ref{file.Ref()}
	}
	for _, amendment := range j.in.Amendments {
		amendment.Origin = corbel.Origin{}
		w.amendments, after[amendment.Ref()] = append(w.amendments, amendment), []corbel.Ref{amendment.Ref()}
	}
	absent := func(ref corbel.Ref) bool { return after[ref] == nil }
	retained := map[corbel.Ref]bool{}
	for _, retention := range rendered.Retained {
		retained[retention.Of] = true
	}
	w.retained = slices.DeleteFunc(slices.Clone(j.in.Retained), func(r corbel.Retention) bool { return absent(r.Of) || retained[r.Of] })
	w.restrictions = slices.DeleteFunc(slices.Clone(j.in.Restrictions), func(r corbel.Ref) bool { return absent(r) || slices.Contains(rendered.Restrictions, r) })
	w.deferred = slices.DeleteFunc(slices.Clone(j.in.Deferred), func(d corbel.Deferred) bool { return absent(d.Into.Of) })

	w.order = j.dependencies(rendered.Edges, after)
	return w
}

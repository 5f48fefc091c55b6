package importer

import (
	"cmp"
	"fmt"
	"go/format"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gosource"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const module = "github.com/corbel-sdk/corbel"

// A writer writes one program.
type writer struct {
	gosource.Printer
	names gosource.Names
	// toDo has the comments that are not placed yet.
	toDo map[corbel.Ref][]string
}

func (j *job) write(wires wiring) ([]byte, error) {
	w := &writer{toDo: map[corbel.Ref][]string{}, names: gosource.Names{"cluster": true, "unfinished": true, "wiring": true, "order": true, "c": true, "s": true}}
	w.Idiom = w.idiom
	for _, note := range j.notes {
		if note.ToDo {
			w.toDo[note.Of] = append(w.toDo[note.Of], note.Message)
		}
	}
	byNamespace, setAside := map[string]string{}, ""
	for _, it := range slices.SortedStableFunc(slices.Values(j.items), func(a, b *item) int { return cmp.Compare(a.rank(), b.rank()) }) {
		namespace := it.ref.Namespace
		if it.is(gvk.Namespace) {
			namespace = it.ref.Name
		}
		if it.state == unfinished {
			setAside += w.comments(it) + w.Value(it.raw) + ",\n"
		} else if text := w.item(it); text != "" {
			byNamespace[namespace] += text
		}
	}
	// The functions are named last, so as to keep clear of the imports.
	blocks, main := "[]"+w.Name(module, "Block"), w.Name(module+"/cli", "Main")
	facts := j.cluster
	facts.Blocks = nil
	literal := w.Value(facts)
	for _, pkg := range append(w.Packages(), "errors", "slices") {
		w.names[pkg] = true
	}
	var lists []string
	var functions strings.Builder
	for _, namespace := range tree.Keys(byNamespace) {
		name, doc := w.names.New(cmp.Or(namespace, "cluster-wide"), "Blocks"), "is the namespace "+namespace+"."
		if namespace == "" {
			doc = "is what has no namespace."
		}
		lists = append(lists, name+"()")
		fmt.Fprintf(&functions, "\n%sfunc %s() %s {\nreturn %[3]s{\n%s}\n}\n", gosource.Comment(name+" "+doc), name, blocks, byNamespace[namespace])
	}
	if !wires.isEmpty() {
		lists = append(lists, blocks+"{wiring{}}")
		functions.WriteString(w.wiring(wires))
	}
	if setAside != "" {
		fmt.Fprintf(&functions, "\n// unfinished is not in the cluster, as none of it renders yet.\nfunc unfinished() %s {\nreturn %[1]s{\n%s}\n}\n", blocks, setAside)
	}
	body := "c := " + literal + "\n"
	for _, note := range j.notes {
		if note.ToDo && w.toDo[note.Of] != nil { // What it is about is not in the program.
			note.At = corbel.Position{}
			body += gosource.Comment("TODO: " + note.String() + ".")
		}
	}
	if len(lists) == 1 {
		body += "c.Blocks = " + lists[0] + "\n"
	} else if len(lists) > 1 {
		body += "c.Blocks = " + gosource.List(w.Name("slices", "Concat")+"(", lists, ")") + "\n"
	}
	source := fmt.Sprintf("%spackage main\n\n%s\nfunc main() { %s(cluster()) }\n\nfunc cluster() corbel.Cluster {\n%sreturn c\n}\n%s",
		gosource.Comment("This program describes the cluster "+j.cluster.Name+`. Start with "go run . check" and "go run . render".`), w.Imports(module), main, body, &functions)
	formatted, err := format.Source([]byte(source))
	if err = cmp.Or(w.Err(), err); err != nil {
		return nil, fmt.Errorf("write the program: %w", err)
	}
	return formatted, nil
}

// rank puts first what a reader looks for first.
func (it *item) rank() int {
	switch {
	case it.is(gvk.Namespace):
		return 0
	case it.object == nil:
		return 1
	case it.typed != nil:
		return 2
	}
	return 3
}

func (w *writer) comments(it *item) (text string) {
	for _, message := range w.toDo[it.ref] {
		text += gosource.Comment("TODO: " + message + ".")
	}
	delete(w.toDo, it.ref)
	return text
}

func (w *writer) item(it *item) (text string) {
	for i, block := range it.blocks() {
		switch {
		case i > 0:
			text += "// Render merges this into the object above.\n"
		case it.typed == nil:
			text += w.comments(it)
		default:
			for _, part := range it.typed.items {
				text += w.comments(part)
			}
			if len(it.typed.pinned) > 0 {
				text += gosource.Comment("These values restate defaults of the chart that the block would change; delete them to take the block's: " + listed(it.typed.pinned) + ".")
			}
		}
		text += w.Value(block) + ",\n"
	}
	return text
}

const orderFunction = `
// order has all of first ready before any of then is applied.
func order(s *corbel.Scope, why string, first, then []corbel.Ref) {
	for _, a := range first {
		for _, b := range then {
			s.Order(a, b, why)
		}
	}
}
`

func (w *writer) wiring(wires wiring) string {
	var variables, body, helper strings.Builder
	groups := map[string]string{}
	group := func(of corbel.Ref, refs []corbel.Ref) string {
		literal := w.Value(refs)
		if groups[literal] == "" {
			groups[literal] = w.names.New(path.Base(label(of)), "Refs")
			variables.WriteString(groups[literal] + " := " + literal + "\n")
		}
		return groups[literal]
	}
	for _, d := range wires.order {
		if len(d.first) == 1 && len(d.then) == 1 {
			body.WriteString(w.Call("s.Order", d.first[0], d.then[0], d.Why) + "\n")
			continue
		}
		fmt.Fprintf(&body, "order(s, %s, %s, %s)\n", strconv.Quote(d.Why), group(d.First, d.first), group(d.Then, d.then))
		if helper.Len() == 0 {
			helper.WriteString(orderFunction)
		}
	}
	for _, retention := range wires.retained {
		body.WriteString(w.Call("s.Retain", retention.Of, retention.Why) + "\n")
	}
	statements := slices.Concat(calls(w, "s.Restrict", wires.restrictions), calls(w, "s.Defer", wires.deferred))
	result := "nil"
	if fallible := slices.Concat(calls(w, "s.AddFlow", wires.flows), calls(w, "s.AddNodeFile", wires.nodeFiles), calls(w, "s.Amend", wires.amendments)); len(fallible) > 0 {
		result = gosource.List(w.Name("errors", "Join")+"(", fallible, ")")
	}
	return fmt.Sprintf("\n// wiring is what the input says beside its objects, such as their order and what is never pruned.\ntype wiring struct{}\n\n"+
		"func (wiring) Render(s *corbel.Scope) error {\n%s%s%s\n}\n%s", &variables, &body, strings.Join(append(statements, "return "+result), "\n"), &helper)
}

func calls[T any](w *writer, function string, arguments []T) (statements []string) {
	for _, argument := range arguments {
		statements = append(statements, w.Call(function, argument))
	}
	return statements
}

// Package schema validates objects as an API server would: built-in kinds by
// strict decoding, and custom resources by their CRD's schema and CEL rules.
package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/parallel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Class is a kind of fault. Each has a rule.
type Class int

// The classes.
const (
	UnknownField Class = iota
	InvalidValue
	FailedCEL
	NotServed
)

// A Fault is one reason that an API server would refuse an object.
type Fault struct {
	Class   Class
	Object  corbel.Object
	Field   corbel.Path
	Message string
	Fix     string

	overLimit bool
}

type faults []Fault

// Faults returns all that is wrong with the objects whose schema is known.
func Faults(in *rule.Input) []Fault {
	return rule.Shared(in, func(in *rule.Input) faults {
		objects, definitions := in.All(), definitionsOf(in)
		kubernetes := cluster.Of(in).Kubernetes
		found := make([][]Fault, len(objects))
		defined := make([]*definition, len(objects))
		for i, object := range objects {
			defined[i] = definitions[object.GroupVersionKind().GroupKind()]
		}
		order := firstOfEachFirst(defined)
		parallel.Each(len(order), func(turn int) {
			i := order[turn]
			object := objects[i]
			switch {
			case tree.As[string](object.Object, "sops", "mac") != "": // SOPS has encrypted it, so the API server will see something else.
			case defined[i] == nil:
				found[i] = validateBuiltIn(object, kubernetes)
			case !defined[i].stoppedBefore(i):
				found[i] = defined[i].validate(object)
			}
			for j := range found[i] {
				fault := &found[i][j]
				if fault.Object = object; fault.overLimit {
					fault.Message += "; later objects of this kind are not validated"
					defined[i].stopAfter(i)
				}
			}
		})
		for i, definition := range defined {
			if definition != nil && definition.stoppedBefore(i) {
				found[i] = nil // Whether it had begun by then is a matter of timing.
			}
		}
		return slices.Concat(found...)
	})
}

// firstOfEachFirst orders the objects so that the cores compile different CRDs, and do not wait for the same one.
func firstOfEachFirst(defined []*definition) []int {
	var firsts, others []int
	seen := map[*definition]bool{}
	for i, definition := range defined {
		if seen[definition] {
			others = append(others, i)
		} else {
			seen[definition], firsts = true, append(firsts, i)
		}
	}
	return append(firsts, others...)
}

// Unchecked counts, by kind, the objects that a CRD would let the checker validate.
func Unchecked(in *rule.Input, objects []corbel.Object) map[string]int {
	definitions := definitionsOf(in)
	var counts map[string]int
	for _, object := range objects {
		kind := object.GroupVersionKind()
		definition := definitions[kind.GroupKind()]
		if isBuiltIn(kind) || gvk.IsConfigFile(kind.GroupKind()) || definition != nil && definition.usable(kind.Version) {
			continue
		}
		if counts == nil {
			counts = map[string]int{}
		}
		counts[kind.GroupKind().String()]++
	}
	return counts
}

func unknownField(steps []string, fieldsAt func(parent []string) []string) Fault {
	last := max(len(steps)-1, 0) // The empty key at the top has no step.
	name := strings.Join(steps[last:], "")
	fault := Fault{
		Class: UnknownField, Field: corbel.Path(tree.Join(steps...)),
		Message: fmt.Sprintf("unknown field %q", name), Fix: "remove it, or check its indentation",
	}
	if meant, found := nearest.Word(name, fieldsAt(steps[:last])); found {
		fault.Fix = fmt.Sprintf("did you mean %q?", meant)
	}
	return fault
}

package check

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Live says how much of a running cluster a snapshot holds. The zero value is all of it.
type Live struct {
	// Namespaces are the only ones that were read. Empty means all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Unread is what could not be read.
	Unread []Unread `json:"unread,omitempty"`
}

// Unread is a kind whose objects a snapshot may lack.
type Unread struct {
	Group string `json:"group,omitempty"`
	// Kind is empty for a whole API group.
	Kind string `json:"kind,omitempty"`
	// Except are the namespaces in which it was read after all.
	Except []string `json:"except,omitempty"`
	Why    string   `json:"why"`
}

// Complete reports whether nothing is unread that could bear on a finding.
func (l Live) Complete() bool {
	return len(l.Namespaces) == 0 && !slices.ContainsFunc(l.Unread, func(u Unread) bool { return !strings.HasSuffix(u.Group, "metrics.k8s.io") })
}

// holds reports whether a kind was read in a namespace, which is empty for a kind that has none.
func (l Live) holds(kind schema.GroupKind, namespace string) bool {
	if namespace != "" && len(l.Namespaces) > 0 && !slices.Contains(l.Namespaces, namespace) {
		return false
	}
	return !slices.ContainsFunc(l.Unread, func(u Unread) bool {
		return u.Group == kind.Group && (u.Kind == "" || u.Kind == kind.Kind) && !slices.Contains(u.Except, namespace)
	})
}

// asFarAsRead judges a part of a cluster by two runs: one that takes it for the whole, and one
// that does not. What both find does not rest on an absence. What only the first finds does, and
// stands if it is at a reference whose target was looked for and is not there.
func (l Live) asFarAsRead(in *rule.Input, ifWhole, ifPart []Finding) []Finding {
	regardless := map[identity]bool{}
	for _, f := range ifPart {
		regardless[identify(f)] = true
	}
	return slices.DeleteFunc(ifWhole, func(f Finding) bool {
		to, isReference := referent(in, f.At)
		_, exists := in.Object(to)
		switch {
		case !isReference:
			return !regardless[identify(f)]
		case !l.holds(to.GroupKind(), to.Namespace):
			return true
		case to.Namespace != "" && to.Namespace != f.At.Ref.Namespace && !l.holds(referenceGrant, to.Namespace):
			return true
		}
		return exists && !regardless[identify(f)]
	})
}

var (
	referenceGrant = schema.GroupKind{Group: gvk.GatewayGroup, Kind: "ReferenceGrant"}
	// namesOf are the fields that name an object with no namespace.
	namesOf = map[string]schema.GroupKind{
		"gatewayClassName": {Group: gvk.GatewayGroup, Kind: "GatewayClass"},
		"storageClassName": {Group: "storage.k8s.io", Kind: "StorageClass"},
	}
	// referencesTo are Gateway API's lists of references, with the kind that each means by default.
	referencesTo = map[string]schema.GroupKind{
		"backendRefs":     {Kind: "Service"},
		"certificateRefs": gvk.Secret,
		"parentRefs":      {Group: gvk.GatewayGroup, Kind: "Gateway"},
	}
)

// referent returns what the field at a location refers to.
func referent(in *rule.Input, at rule.Location) (to corbel.Ref, found bool) {
	object, isObject := in.Object(at.Ref)
	steps := tree.Split(at.Field)
	for i := len(steps) - 1; isObject && i >= 0; i-- {
		if kind, found := namesOf[steps[i]]; found {
			return corbel.Ref{Group: kind.Group, Kind: kind.Kind, Name: tree.As[string](object.Object, steps[:i+1]...)}, true
		}
		if kind, found := referencesTo[steps[i]]; found && i+1 < len(steps) {
			reference := tree.As[tree.Map](object.Object, steps[:i+2]...)
			if group, stated := reference["group"].(string); stated {
				kind.Group = group
			}
			return corbel.Ref{
				Group: kind.Group, Kind: cmp.Or(tree.As[string](reference, "kind"), kind.Kind),
				Namespace: cmp.Or(tree.As[string](reference, "namespace"), at.Ref.Namespace), Name: tree.As[string](reference, "name"),
			}, true
		}
	}
	return corbel.Ref{}, false
}

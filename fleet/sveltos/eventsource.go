package sveltos

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An EventSource watches for objects. Those that match are copied whole to the management cluster.
type EventSource struct {
	// Name is required.
	Name string
	// Kind is zero for the registered clusters, which only the management cluster has.
	Kind schema.GroupVersionKind
	// Namespace is empty for all.
	Namespace string
	// Labels must all be on an object, with these values.
	Labels map[string]string
	// If is a CEL expression over resource that must hold too.
	If string
}

var _ corbel.Declarer = EventSource{}

// String leaves out Namespace, which is not its own.
func (e EventSource) String() string { return "sveltos.EventSource " + e.Name }

// Object returns the EventSource.
func (e EventSource) Object() (*unstructured.Unstructured, error) {
	s, kind := gitops.NewSpec(), e.Kind
	if kind.Empty() {
		kind = lib.WithKind("SveltosCluster")
	} else if kind.Version == "" || kind.Kind == "" {
		s.Required(field.NewPath("Kind"), "give its version and kind")
	}
	s.OptionalLabel(field.NewPath("Namespace"), e.Namespace)
	s.Labels(field.NewPath("Labels"), e.Labels)
	selector := s.Part()
	selector.Set("group", kind.Group)
	selector.Set("version", kind.Version)
	selector.Set("kind", kind.Kind)
	selector.Optional("namespace", e.Namespace)
	var filters []tree.Map
	for _, key := range tree.Keys(e.Labels) {
		filters = append(filters, tree.Map{"key": key, "operation": "Equal", "value": e.Labels[key]})
	}
	selector.Optional("labelFilters", filters)
	if e.If != "" {
		selector.Set("evaluateCEL", []tree.Map{{"name": "if", "rule": e.If}})
	}
	s.Set("resourceSelectors", []any{selector.Values})
	s.Set("collectResources", true)
	return s.Object(lib.WithKind("EventSource"), "", e.Name)
}

// Declare has it applied after Sveltos.
func (EventSource) Declare(d *corbel.Declaration) { d.Want(Installed{}) }

// Render adds the EventSource.
func (e EventSource) Render(s *corbel.Scope) error { return custom.Add(s, e.Object) }

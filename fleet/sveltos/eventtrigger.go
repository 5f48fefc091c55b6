package sveltos

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An EventTrigger makes a profile when an [EventSource] matches: one for each
// object if it uses [ResourceName], [ResourceNamespace] or Cases, and else one for each cluster.
type EventTrigger struct {
	// Name is required.
	Name string
	// Source is required. The trigger renders it, and several may share one.
	Source EventSource
	// Clusters are those to watch. It is required.
	Clusters corbel.Selector
	// Destination chooses the clusters that get the profile. Zero means the one with the event.
	Destination corbel.Selector
	// Releases and Blocks are as in a [Profile], and may hold the names of the event.
	Releases []corbel.Release
	Blocks   []corbel.Block
	// Cases replace Blocks for some objects. The first that matches counts.
	Cases []Case
	// DependsOn names ClusterProfiles.
	DependsOn []string
	// Mode is as in a [Profile].
	Mode Mode
	// Withdraw removes it all when the object stops matching, or goes.
	Withdraw bool
}

// A Case is what the objects with some labels get.
type Case struct {
	// Both are required.
	Labels map[string]string
	Blocks []corbel.Block
}

var _ corbel.Declarer = EventTrigger{}

// Objects returns the ConfigMap that holds the template if there is one, the EventSource and the EventTrigger.
func (t EventTrigger) Objects() ([]*unstructured.Unstructured, error) {
	return t.objects(corbel.Mirror{})
}

func (t EventTrigger) objects(mirror corbel.Mirror) ([]*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	source, err := t.Source.Object()
	s.Below(field.NewPath("Source"), err)
	s.Set("eventSourceName", t.Source.Name)
	if len(t.Releases)+len(t.Blocks)+len(t.Cases) == 0 {
		s.Required(field.NewPath("Blocks"), "give Releases, Blocks or Cases")
	}
	setClusters(s, "sourceClusterSelector", field.NewPath("Clusters"), t.Clusters)
	if !t.Destination.IsZero() {
		setClusters(s, "destinationClusterSelector", field.NewPath("Destination"), t.Destination)
	}
	setPolicy(s, t.Mode, t.Withdraw, t.DependsOn)
	charts, text := setCharts(s, t.Releases, mirror), t.template(s, mirror)
	// Profiles that did not differ by object would contend for the same things.
	s.Set("oneForEvent", len(t.Cases) > 0 || strings.Contains(charts+text, "{{ .Resource."))
	objects := attach(s, ownNamespace, "eventtrigger-"+t.Name, text)
	for _, template := range objects {
		template.SetAnnotations(map[string]string{gitops.SveltosInstantiate: "ok"})
	}
	trigger, err := s.Object(lib.WithKind("EventTrigger"), "", t.Name)
	if err != nil {
		return nil, err
	}
	return append(objects, source, trigger), nil
}

func (t EventTrigger) template(s gitops.Spec, mirror corbel.Mirror) string {
	otherwise := documents(s, field.NewPath("Blocks"), t.Blocks, mirror)
	if len(t.Cases) == 0 {
		return otherwise
	}
	// Sveltos fails on a field that is absent, but not on an index.
	var text strings.Builder
	text.WriteString(`{{ $labels := index .Resource.metadata "labels" -}}` + "\n{{ ")
	for i, c := range t.Cases {
		at := field.NewPath("Cases").Index(i)
		if s.Labels(at.Child("Labels"), c.Labels); len(c.Labels) == 0 || len(c.Blocks) == 0 {
			s.Required(at, "give Labels and Blocks")
		}
		text.WriteString("if and $labels")
		for _, key := range tree.Keys(c.Labels) {
			fmt.Fprintf(&text, " (eq (print (index $labels %q)) %q)", key, c.Labels[key])
		}
		text.WriteString(" -}}\n" + documents(s, at.Child("Blocks"), c.Blocks, mirror) + "{{ else ")
	}
	return text.String() + "-}}\n" + otherwise + "{{ end -}}\n"
}

// Declare has it applied after Sveltos.
func (EventTrigger) Declare(d *corbel.Declaration) { d.Want(Installed{}) }

// Render adds its objects.
func (t EventTrigger) Render(s *corbel.Scope) error {
	return custom.AddAll(s, func() ([]*unstructured.Unstructured, error) { return t.objects(s.Mirror()) })
}

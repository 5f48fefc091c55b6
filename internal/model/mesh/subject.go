package mesh

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Subject is what one of Istio's policies is for.
type Subject struct {
	Object corbel.Object
	// Labels are nil for a whole namespace.
	Labels  labels.Set
	Targets []Target
}

// A Target is one of a policy's targetRefs.
type Target struct {
	corbel.Ref
	Path corbel.Path
}

// SubjectOf reads a policy's selector and targets.
func SubjectOf(object corbel.Object) Subject {
	s, spec := Subject{Object: object}, tree.As[tree.Map](object.Object, "spec")
	for _, path := range []string{"selector.matchLabels", "workloadSelector.labels", "workloadSelector.matchLabels"} {
		for key, value := range tree.As[tree.Map](spec, tree.Split(path)...) {
			s.Labels = labels.Merge(s.Labels, labels.Set{key: tree.Format(value)})
		}
	}
	target := func(path corbel.Path, node any) {
		ref := corbel.Ref{Kind: tree.As[string](node, "kind"), Namespace: object.GetNamespace(), Name: tree.As[string](node, "name")}
		if group := tree.As[string](node, "group"); group != "core" {
			ref.Group = group
		}
		s.Targets = append(s.Targets, Target{ref, path})
	}
	for path, node := range Items(spec, "spec", "targetRefs") {
		target(path, node)
	}
	if single := spec["targetRef"]; single != nil && len(s.Targets) == 0 {
		target("spec.targetRef", single)
	}
	return s
}

// Selects reports whether the policy is for a workload's pods. No selector reaches a waypoint.
func (s Subject) Selects(w *workload.Workload, root string) bool {
	isProxy := w.Object.Ref().GroupKind() == gvk.Gateway
	if len(s.Targets) > 0 {
		return isProxy && s.Names(w.Object.Ref())
	}
	namespace := s.Object.GetNamespace()
	return (namespace == w.Namespace.Name || namespace == root) && labels.ValidatedSetSelector(s.Labels).Matches(labels.Set(w.Pod.Labels)) &&
		(!isProxy || tree.As[string](w.Object.Object, "spec", "gatewayClassName") != meshkeys.WaypointClass)
}

// Names reports whether an object is one of the targets.
func (s Subject) Names(ref corbel.Ref) bool {
	return slices.ContainsFunc(s.Targets, func(t Target) bool { return t.Ref == ref })
}

// Selected returns the workloads that the policy is for.
func (s Subject) Selected(in *rule.Input) []*workload.Workload {
	root, candidates := RootNamespace(in), WorkloadsOf(in).ByNamespace[s.Object.GetNamespace()]
	if s.Object.GetNamespace() == root {
		candidates = WorkloadsOf(in).All
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(w *workload.Workload) bool { return !s.Selects(w, root) })
}

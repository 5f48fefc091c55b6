package deploy

import (
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/diff"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// enrolments are the fields that put a namespace in a mesh, by the group of that mesh's policies.
var enrolments = map[string][]string{
	"security.istio.io": {"metadata.labels[istio.io/dataplane-mode]", "metadata.labels.istio-injection", "metadata.labels[istio.io/rev]"},
	"policy.linkerd.io": {"metadata.annotations[linkerd.io/inject]"},
}

// restrictionsInTheWay returns the mesh's restrictions that have left the
// bundle, in the namespaces that now leave the mesh. They must go first: while
// they stand, a pod that is out of the mesh cannot reach one that is still in.
func (r *run) restrictionsInTheWay() []inventory.Entry {
	return slices.DeleteFunc(r.stale(), func(entry inventory.Entry) bool {
		namespace := r.holder[corbel.Ref{Kind: gvk.Namespace.Kind, Name: entry.Ref.Namespace}]
		return !entry.Restricts || entry.Ref.Kind == "EgressNetwork" || namespace == nil || !r.leavesMesh(namespace, enrolments[entry.Ref.Group])
	})
}

func (r *run) leavesMesh(namespace *item, fields []string) bool {
	live, leaves := namespace.have(), false
	for _, path := range fields {
		if live == nil || tree.As[string](namespace.want().Object, tree.Split(path)...) != "" {
			return false
		}
		leaves = leaves || slices.Equal(diff.Managers(live, path), []string{r.manager()})
	}
	return leaves
}

func (r *run) guardUnenrolment() error {
	var errs []error
	for _, entry := range r.restrictionsInTheWay() {
		if !r.Prune || entry.Retain != "" && !r.mayRemove(entry) {
			errs = append(errs, failure(entry.Ref, fmt.Errorf(
				"it would stay while its namespace leaves the mesh, and cut pods off; use --prune --remove %s", flagFor(entry.Ref))))
		}
	}
	return joinFailures(errs)
}

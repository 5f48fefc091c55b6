package deploy

import (
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/refusal"
)

func (r *run) guardFindings() error {
	options := r.Check
	if options.Previous == nil {
		previous, err := r.store.Recall()
		if err != nil {
			return fmt.Errorf("read the previous bundle from the inventory: %w", err)
		}
		if previous != nil { // What has since been deleted is made afresh.
			options.Previous = only(previous, func(ref corbel.Ref) bool {
				it := r.holder[r.placed(ref)]
				return it == nil || it.have() != nil || it.history.Installed()
			})
		}
	}
	options.Silences = append(slices.Clone(options.Silences), check.Silence{Rule: "storage/prune-data", Reason: "apply retains it, unless it is named with --remove"})
	for _, stated := range r.bundle.Objects {
		if names(r.Recreate, r.placed(stated.Ref())) {
			options.Silences = append(options.Silences, check.Silence{Rule: "change/immutable-field", At: stated.Ref(), Reason: "it is to be recreated"})
		}
	}
	// Schemas are the slow part, and the server has accepted what is unchanged.
	if slices.ContainsFunc(r.items, func(it *item) bool { return it.isObject() && !r.unchanged(it) }) {
		options.CRDs = slices.Concat(options.CRDs, crdsOf(r.items))
	}
	if r.result.Check = check.Run(r.bundle, options); r.IgnoreFindings {
		return nil
	}
	return refusal.Of(r.result.Check)
}

func crdsOf(items []*item) []corbel.Object {
	var crds []corbel.Object
	for _, it := range items {
		for _, content := range it.Objects {
			if content.GroupVersionKind().GroupKind() == gvk.CRD {
				crds = append(crds, corbel.Object{Unstructured: content})
			}
		}
	}
	return crds
}

package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/corbel-sdk/corbel"
)

// guard gives every reason not to start.
func (r *run) guard(ctx context.Context) error {
	errs := []error{r.guardFindings(), r.guardFacts(ctx), r.guardUnenrolment()}
	if r.Prune && len(r.items) == 0 && len(r.known) > 0 {
		errs = append(errs, errors.New("the bundle is empty, so a prune would remove everything; if you mean that, use delete"))
	}
	couldDefine := slices.ContainsFunc(r.items, func(it *item) bool { return it.RunsPods() })
	defined := definedAPIs(r.items)
	for _, it := range byRank(r.items, r.order) {
		errs = append(errs, failure(it.Ref, r.guardOwner(it)), failure(it.Ref, it.objection))
		for _, content := range it.Objects {
			kind := content.GroupVersionKind()
			if _, served := r.conn.Find(kind); served {
				continue
			}
			if api := content.GetAPIVersion() + "/" + kind.Kind; slices.Contains(definedAPIs([]*item{it}), api) {
				errs = append(errs, failure(it.Ref, fmt.Errorf("it renders both the CRD of %s and one of them, which Helm cannot install; move the CRD to the chart's crds folder", kind.Kind)))
				continue
			} else if slices.Contains(defined, api) {
				continue
			}
			// An operator may add a kind, but not a version of one that is there.
			if _, otherVersion := r.conn.Find(kind.GroupKind().WithVersion("")); otherVersion || !couldDefine {
				errs = append(errs, failure(it.Ref, fmt.Errorf(
					"the cluster does not serve %s %s, and nothing in the bundle defines it; install its CRD, or correct the apiVersion", content.GetAPIVersion(), kind.Kind)))
			}
		}
	}
	return joinFailures(errs)
}

func (r *run) refuseUnknown() error {
	installs := map[corbel.Ref]bool{}
	for _, release := range r.bundle.Releases {
		installs[release.Ref()] = true
	}
	for _, stated := range r.bundle.Objects {
		installs[stated.Ref()] = true
	}
	for _, manifest := range r.bundle.Manifests {
		installs[manifest.Ref()] = true
	}
	var errs []error
	for _, unknown := range r.bundle.Unknown {
		if installs[unknown.Of] {
			errs = append(errs, failure(unknown.Of, fmt.Errorf("it is not known in full, as %s; write that into the input", unknown.Why)))
		}
	}
	return joinFailures(errs)
}

func (r *run) confine() error {
	var errs []error
	for _, ref := range slices.SortedFunc(maps.Keys(r.holder), corbel.Ref.Compare) {
		if r.Namespace != "" && ref.Namespace != r.Namespace {
			errs = append(errs, failure(ref, fmt.Errorf("it is outside namespace %s, to which this apply is confined; move it to the platform's bundle", r.Namespace)))
		}
	}
	return joinFailures(errs)
}

package deploy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/retention"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const retainedPrefix = "retained: "

// retention says why an item is kept once it leaves the bundle, or is "".
func (r *run) retention(it *item) string {
	for _, retained := range r.bundle.Retained {
		if retained.Of == it.Ref || slices.Contains(it.Groups, retained.Of) {
			return retained.Why
		}
	}
	switch {
	case it.IsCNI():
		return "without it, pods have no network"
	case slices.ContainsFunc(it.Objects, isCSIDriver):
		return "without it, volumes cannot be made or mounted"
	case it.isObject():
		return retention.Of(it.want())
	}
	return ""
}

// isCSIDriver knows a driver's pods by the sidecars that every driver uses.
func isCSIDriver(content *object) bool {
	return content.GetKind() == "CSIDriver" || slices.ContainsFunc(podspec.Containers(content), func(c podspec.Container) bool {
		image := tree.As[string](c.Fields, "image")
		return strings.Contains(image, "csi-provisioner") || strings.Contains(image, "node-driver-registrar")
	})
}

func (r *run) retainedParts(release *item) map[corbel.Ref]string {
	var parts map[corbel.Ref]string
	for _, retained := range r.bundle.Retained {
		if r.holder[retained.Of] == release && retained.Of != release.Ref {
			if parts == nil {
				parts = map[corbel.Ref]string{}
			}
			parts[retained.Of] = retained.Why
		}
	}
	return parts
}

// retainSupports also keeps what a retained workload cannot run without: its
// configuration, its account and that account's rights.
func (r *run) retainSupports() {
	for _, it := range r.items {
		if it.Release != nil || it.entry.Retain == "" || !it.RunsPods() {
			continue
		}
		template, _ := podspec.Template(it.want())
		account := corbel.Ref{Kind: "ServiceAccount", Namespace: it.Ref.Namespace, Name: tree.As[string](template, "spec", "serviceAccountName")}
		supports := append(r.rightsOf(account), account)
		for _, input := range podspec.Inputs(it.want()) {
			supports = append(supports, corbel.Ref{Kind: input.Kind, Namespace: it.Ref.Namespace, Name: input.Name})
		}
		for _, ref := range supports {
			if support := r.holder[ref]; support != nil && support.Release == nil {
				support.entry.Retain = cmp.Or(support.entry.Retain, it.Ref.String()+" needs it")
			}
		}
	}
}

// rightsOf returns the bundle's bindings of an account, and their roles.
func (r *run) rightsOf(account corbel.Ref) []corbel.Ref {
	var refs []corbel.Ref
	for _, it := range r.items {
		if it.isObject() && slices.ContainsFunc(tree.As[[]any](it.want().Object, "subjects"), func(subject any) bool {
			return tree.As[string](subject, "name") == account.Name && cmp.Or(tree.As[string](subject, "namespace"), it.Ref.Namespace) == account.Namespace
		}) {
			role := tree.As[tree.Map](it.want().Object, "roleRef")
			refs = append(refs, it.Ref, r.placed(corbel.Ref{
				Group: it.Ref.Group, Kind: tree.As[string](role, "kind"), Namespace: it.Ref.Namespace, Name: tree.As[string](role, "name"),
			}))
		}
	}
	return refs
}

// spared says why an object stays when a release drops it, or is "". It asks
// the cluster, as Helm would delete by name whatever is there now.
func (r *run) spared(ctx context.Context, release corbel.Ref, content *object) string {
	ref := kube.RefOf(content)
	if it := r.holder[ref]; it != nil && it.Ref != release {
		return "it now comes from " + it.source
	}
	live, err := r.conn.Get(ctx, ref, "")
	switch {
	case err != nil:
		return retainedPrefix + "it could not be read: " + err.Error()
	case live == nil:
		return ""
	case !belongsTo(live, release):
		return "something else has taken it over"
	case names(r.Remove, ref):
		return ""
	}
	if why := cmp.Or(r.retainedBefore[ref], retention.Of(live), retention.Of(content)); why != "" {
		return retainedPrefix + why
	}
	return ""
}

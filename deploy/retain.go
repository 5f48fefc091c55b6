package deploy

import (
	"cmp"
	"context"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/retention"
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
	case slices.ContainsFunc(it.Objects, retention.IsCSIDriver):
		return "without it, volumes cannot be made or mounted"
	case it.isObject():
		return retention.Of(it.want())
	}
	return ""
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
	var objects []*object
	for _, it := range r.items {
		if it.isObject() {
			objects = append(objects, it.want())
		}
	}
	for _, it := range r.items {
		if !it.isObject() || it.entry.Retain == "" {
			continue
		}
		for _, ref := range retention.Supports(it.want(), objects) {
			if support := r.holder[ref]; support != nil && support.Release == nil {
				support.entry.Retain = cmp.Or(support.entry.Retain, it.Ref.String()+" needs it")
			}
		}
	}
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

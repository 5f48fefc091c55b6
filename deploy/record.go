package deploy

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/diff"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// enter drafts an item's inventory entry, and marks its object as ours.
func (r *run) enter(it *item) {
	stored, isStored := r.known[it.Ref]
	it.entry = inventory.Entry{
		Ref: it.Ref, From: it.entry.From, Rank: r.order.Rank(it.node), Restricts: r.order.Restricts(it.node), Retain: r.retention(it),
		Digest: stored.Digest, Settled: stored.Settled, Deferred: it.deferredPaths(),
	}
	it.onceDeferred = stored.Deferred
	it.change = Change{Ref: it.Ref, Action: Skip}
	if !it.isObject() {
		it.entry.RetainParts = r.retainedParts(it)
		return
	}
	want, live := it.want(), it.have()
	// A Namespace that only has to exist, and does, is none of our business.
	it.idle = live != nil && !r.labelled(live) && it.Ref.GroupKind() == gvk.Namespace &&
		len(want.Object) == 3 && len(tree.As[tree.Map](want.Object, "metadata")) == 1
	if metadata := tree.As[tree.Map](want.Object, "metadata"); metadata["labels"] == nil {
		delete(metadata, "labels")
	}
	tree.Set(want.Object, []string{"metadata", "labels", r.ownerLabel()}, "true")
	if live == nil {
		return
	}
	yieldFailurePolicy(want, live)
	if it.autoscaled {
		r.yieldReplicas(want, live)
	}
	borrowed := !r.labelled(live) && !r.inOurRelease(live)
	if isStored && (stored.Digest != "" || r.labelled(live)) {
		borrowed = stored.Borrowed
	}
	if borrowed && !it.idle && r.takesOver(it, live) {
		borrowed = false
		it.change.explain("taken over")
	}
	it.entry.Borrowed = borrowed
	it.entry.Overwrote = borrowed && (stored.Overwrote || r.ForceConflicts && !r.unchanged(it))
}

// inOurRelease reports whether an object was last written for a release of ours.
func (r *run) inOurRelease(live *object) bool {
	return slices.Contains(diff.Managers(live, helmNamePath), r.manager())
}

func (r *run) labelled(live *object) bool { return live.GetLabels()[r.ownerLabel()] != "" }

// otherOwner returns another owner that applies the object too, or "".
func (r *run) otherOwner(live *object) string {
	for _, key := range tree.Keys(live.GetLabels()) {
		if owner, isOwner := strings.CutPrefix(key, ownerLabelPrefix); isOwner && owner != r.identity() {
			return owner
		}
	}
	return ""
}

// record stores the old entries and the new. It is called before the writes as
// well as after, so that whatever a crash leaves behind can be pruned.
func (r *run) record(ctx context.Context) error {
	for _, it := range r.items {
		if it.idle {
			delete(r.known, it.Ref)
		} else {
			r.known[it.Ref] = it.entry
		}
	}
	r.store.Cluster = cmp.Or(r.bundle.Facts.Name, r.store.Cluster)
	r.store.Entries = slices.Collect(maps.Values(r.known))
	return r.store.Save(ctx, r.homeSecrets())
}

// enterKept keeps track of what a release has left behind, so that it can be removed by name.
func (r *run) enterKept(release Change) {
	for _, part := range release.Parts {
		if why, retained := strings.CutPrefix(part.Reason, retainedPrefix); retained && part.Action == Keep {
			r.known[part.Ref] = inventory.Entry{Ref: part.Ref, From: release.Ref, Retain: why}
		}
	}
}

// remember stores what the next change will be checked against: the new form of
// what has been written, and the old form of whatever else is still there.
func (r *run) remember(complete bool) error {
	previous, err := r.store.Recall()
	if err != nil {
		return err
	}
	previous = cmp.Or(previous, &corbel.Bundle{Facts: r.bundle.Facts})
	written := func(ref corbel.Ref) bool {
		it := r.holder[r.placed(ref)]
		return it != nil && it.done
	}
	next := only(r.bundle, written)
	old := only(previous, func(ref corbel.Ref) bool {
		_, there := r.known[r.placed(ref)]
		return there && !written(ref)
	})
	next.Objects, next.Releases = append(next.Objects, old.Objects...), append(next.Releases, old.Releases...)
	if !complete {
		next.Facts, next.Existing, next.Unknown = previous.Facts, previous.Existing, previous.Unknown
	}
	return r.store.Remember(next)
}

// only returns a bundle with some of its objects and releases.
func only(b *corbel.Bundle, keep func(corbel.Ref) bool) *corbel.Bundle {
	some := *b
	some.Objects = slices.DeleteFunc(slices.Clone(b.Objects), func(o corbel.Object) bool { return !keep(o.Ref()) })
	some.Releases = slices.DeleteFunc(slices.Clone(b.Releases), func(r corbel.Release) bool { return !keep(r.Ref()) })
	return &some
}

// placed returns the ref under which the cluster has something of the bundle's.
func (r *run) placed(ref corbel.Ref) corbel.Ref {
	if isRelease(ref) {
		ref.Namespace = cmp.Or(ref.Namespace, r.defaultNamespace())
	}
	return scopes{apis: r.conn.APIs}.place(ref, r.defaultNamespace())
}

// stale returns the entries that the bundle no longer has, in order of removal.
func (r *run) stale() []inventory.Entry {
	entries := slices.DeleteFunc(slices.Collect(maps.Values(r.known)), func(entry inventory.Entry) bool {
		it := r.holder[entry.Ref]
		return it != nil && it.Ref == entry.Ref
	})
	slices.SortFunc(entries, func(a, b inventory.Entry) int { return cmp.Or(cmp.Compare(b.Rank, a.Rank), a.Ref.Compare(b.Ref)) })
	return entries
}

func isRelease(ref corbel.Ref) bool { return ref.GroupKind() == corbel.Release{}.Ref().GroupKind() }

package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/helm"
	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/retention"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A removal is the fate of something that the bundle no longer has.
type removal struct {
	entry  inventory.Entry
	change Change
	// forget takes the entry out of the inventory, once any removal is done.
	forget bool
	// yield gives up our fields and leaves the object.
	yield bool

	live    *object
	history helm.History
}

func (m *removal) hold(why string) {
	if m.change.Action == Remove || m.yield {
		m.change, m.forget, m.yield = Change{Ref: m.entry.Ref, Action: Keep, Reason: why}, false, false
	}
}

func (r *run) removals(ctx context.Context, entries []inventory.Entry, enabled func(inventory.Entry) bool) ([]*removal, error) {
	var removals []*removal
	for _, entry := range entries {
		removals = append(removals, &removal{entry: entry, change: Change{Ref: entry.Ref}})
	}
	err := each(removals, mostRequests, func(m *removal) error { return failure(m.entry.Ref, r.decide(ctx, m)) })
	for _, m := range removals {
		retain := m.entry.Retain
		if m.live != nil {
			retain = cmp.Or(retain, retention.Of(m.live)) // It may have been annotated since.
		}
		if retain != "" && !r.mayRemove(m.entry) {
			m.hold(retainedPrefix + retain)
		}
		if !enabled(m.entry) {
			m.hold("not in the bundle; --prune removes it")
		}
	}
	for _, m := range removals {
		if why := r.classInUse(ctx, m, removals); why != "" {
			m.hold(why)
		}
	}
	return removals, err
}

// decide makes sure that something is still there, and still ours.
func (r *run) decide(ctx context.Context, m *removal) (err error) {
	ref := m.entry.Ref
	if isRelease(ref) {
		return r.decideRelease(ctx, m)
	}
	if isAmendment(ref) {
		return r.decideAmendment(ctx, m)
	}
	if m.live, err = r.conn.Get(ctx, ref, ""); err != nil {
		return err
	}
	m.forget = true
	leftByRelease := m.live != nil && isRelease(m.entry.From) && belongsTo(m.live, m.entry.From)
	switch {
	case m.live == nil || !r.labelled(m.live) && !leftByRelease || r.holder[ref] != nil: // gone, somebody else's, or now in a release
	case gitOpsOwner(m.live) != "":
		m.change.Action, m.change.Reason = Keep, gitOpsOwner(m.live)+" has taken it over"
	case r.otherOwner(m.live) != "":
		m.yield, m.change.Action, m.change.Reason = true, Update, fmt.Sprintf("only our fields go, as owner %q applies it too", r.otherOwner(m.live))
	case m.entry.Overwrote:
		m.yield, m.change.Action, m.change.Reason = true, Update, "it was there first, and keeps the values that were forced on it"
	case m.entry.Borrowed:
		m.yield, m.change.Action, m.change.Reason = true, Update, "only our fields go, as it was there first"
	case !leftByRelease && len(r.otherManagers(m.live, helmNamePath)) > 0:
		m.change.Action, m.change.Reason = Keep, "Helm release "+m.live.GetAnnotations()[helmName]+" has taken it over"
	default:
		m.change.Action = Remove
	}
	return nil
}

func (r *run) decideRelease(ctx context.Context, m *removal) (err error) {
	ref := m.entry.Ref
	if m.history, err = helm.Read(ctx, r.conn, ref); err != nil {
		return err
	}
	installed, err := m.history.Objects()
	if m.forget = err == nil; !m.forget || m.history.Owner() != r.identity() {
		return err
	}
	// Our label on the release outlasts an upgrade by Flux, so ask its objects.
	for _, content := range (scopes{apis: r.conn.APIs}).placeAll(installed, ref.Namespace) {
		if live, _ := r.conn.Get(ctx, kube.RefOf(content), ""); live != nil && gitOpsOwner(live) != "" {
			m.change.Action, m.change.Reason = Keep, gitOpsOwner(live)+" has taken it over"
			return nil
		}
	}
	m.change.Action, m.change.Parts = Remove, r.parts(ctx, ref, installed, nil)
	return nil
}

// classUsers says where the objects that name a class do so.
var classUsers = map[string]struct {
	kind  schema.GroupKind
	field string
}{
	gvk.GatewayClass.Kind:   {gvk.Gateway, "gatewayClassName"},
	"StorageClass":          {schema.GroupKind{Kind: "PersistentVolumeClaim"}, "storageClassName"},
	"VolumeAttributesClass": {schema.GroupKind{Kind: "PersistentVolumeClaim"}, "volumeAttributesClassName"},
	"VolumeSnapshotClass":   {schema.GroupKind{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}, "volumeSnapshotClassName"},
}

// classInUse tells of a Gateway, a claim or a snapshot that stays, and names a class that would go.
func (r *run) classInUse(ctx context.Context, class *removal, removals []*removal) string {
	users, isClass := classUsers[class.entry.Ref.Kind]
	resource, served := r.conn.Find(users.kind.WithVersion(""))
	if !isClass || !served || class.change.Action != Remove || names(r.Remove, class.entry.Ref) {
		return ""
	}
	list, err := r.conn.For(resource, "").List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Sprintf("it may be in use: %v", err)
	}
	for _, user := range list.Items {
		ref := kube.RefOf(&user)
		goes := slices.ContainsFunc(removals, func(m *removal) bool { return m.entry.Ref == ref && m.change.Action == Remove })
		if !goes && tree.As[string](user.Object, "spec", users.field) == class.entry.Ref.Name {
			return ref.String() + " still uses it"
		}
	}
	return ""
}

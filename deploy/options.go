package deploy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Options adjust one operation. The zero value is the careful one: it waits,
// deletes nothing, and takes nothing from anybody.
type Options struct {
	// Owner names the inventory, and so decides what a prune may remove. Empty
	// means the bundle's own, or else "default".
	Owner string
	// Namespace confines the operation, so that it needs rights only there: the
	// inventory is kept in it, and objects with no namespace go to it. Empty
	// means the bundle's own. With neither, the inventory is in kube-system.
	Namespace string
	// Vendor is a folder made by [Vendor]. With it, nothing is downloaded.
	Vendor string
	// Peers are the other clusters that deferred values are read from, by name. Nothing is written to them.
	Peers map[string]*rest.Config

	// Prune removes what an earlier apply made and the bundle no longer has.
	// Without it, even Delete removes only what the bundle names.
	Prune bool
	// Remove names retained things that Prune or Delete may remove after all.
	// Here and below, a ref with no group matches any, and a manifest's ref
	// stands for its objects.
	Remove []corbel.Ref
	// Recreate names objects to delete and make again if an immutable field changes.
	// A claim, a volume or a snapshot must be named in Remove too.
	Recreate []corbel.Ref

	// NoWait goes on without waiting for readiness, except that of CRDs. A
	// deferred value that is not there yet then fails its step.
	NoWait bool
	// NoHooks skips the charts' hooks. A later apply with hooks upgrades those
	// releases, which runs their upgrade hooks.
	NoHooks bool
	// Timeout bounds each wait. Zero means ten minutes.
	Timeout time.Duration
	// LeaseDuration is how long a run that died keeps the next one waiting. Zero
	// means 15 seconds.
	LeaseDuration time.Duration

	// ForceConflicts overwrites fields that another manager has set.
	ForceConflicts bool
	// Adopt names Helm releases and objects, installed by hand, to take over.
	// From then on they are pruned like any other.
	Adopt []corbel.Ref
	// Handover takes over what Flux or Argo CD own. Stop them from reconciling it first.
	Handover bool

	// Check adjusts the check that comes first. Unless Previous is set, the
	// previous bundle is read from the cluster.
	Check check.Options
	// IgnoreFindings goes on in spite of the check's errors.
	IgnoreFindings bool
	// IgnoreFacts goes on although the cluster is not as the bundle declares.
	IgnoreFacts bool

	// OnEvent is told of progress, one event at a time.
	OnEvent func(Event)
}

func (o Options) withDefaults(b *corbel.Bundle) (Options, error) {
	o.Owner = cmp.Or(o.Owner, b.Owner, "default")
	o.Namespace = cmp.Or(o.Namespace, b.Namespace)
	o.Timeout = cmp.Or(o.Timeout, 10*time.Minute)
	o.LeaseDuration = cmp.Or(o.LeaseDuration, 15*time.Second)
	if o.OnEvent == nil {
		o.OnEvent = func(Event) {}
	}
	var errs valid.Errors
	errs.Label(field.NewPath("Owner"), o.Owner)
	errs.OptionalLabel(field.NewPath("Namespace"), o.Namespace)
	if o.Timeout < 0 {
		errs.Invalid(field.NewPath("Timeout"), o.Timeout.String(), "must not be negative")
	}
	if o.LeaseDuration < time.Second {
		errs.Invalid(field.NewPath("LeaseDuration"), o.LeaseDuration.String(), "use a second or more")
	}
	return o, errs.Err()
}

// names reports whether a list that the user wrote names a ref.
func names(list []corbel.Ref, ref corbel.Ref) bool {
	short := ref
	short.Group = ""
	return ref != corbel.Ref{} && (slices.Contains(list, ref) || slices.Contains(list, short))
}

// identity tells this inventory from every other in the cluster. It fits in a label.
func (o Options) identity() string {
	if o.home() == metav1.NamespaceSystem {
		return o.Owner
	}
	identity := o.Namespace + "." + o.Owner
	if len(identity) > validation.LabelValueMaxLength {
		return fmt.Sprintf("%.50s%.6x", identity, sha256.Sum256([]byte(identity)))
	}
	return identity
}

func (o Options) manager() string    { return managerPrefix + o.identity() }
func (o Options) ownerLabel() string { return ownerLabelPrefix + o.identity() }

// home is the namespace of the inventory and the Lease.
func (o Options) home() string { return cmp.Or(o.Namespace, metav1.NamespaceSystem) }

package rollout

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Options adjust one operation on a fleet.
type Options struct {
	// Access finds each cluster's credentials. Nil means the kubeconfig's context of the cluster's name.
	Access access.Source
	// Only limits the operation to some members. The others are still their peers. Zero means all.
	Only corbel.Selector
	// Concurrency is the most clusters that are worked on at once, in a wave that does not say. Zero means four.
	Concurrency int
	// ConnectTimeout bounds the wait for a cluster's credentials and its first answer. Zero means 30 seconds.
	ConnectTimeout time.Duration
	// ClusterTimeout bounds all the work on one cluster. Zero leaves only Deploy.Timeout, which bounds each wait.
	ClusterTimeout time.Duration
	// Deploy is given to every cluster's operation, with the peers filled in.
	// Its OnEvent is not called, since it would not say which cluster.
	Deploy deploy.Options

	// OnEvent is told of progress inside a cluster, and OnCluster when one has
	// finished. Of all their calls, one is made at a time.
	OnEvent   func(cluster string, event deploy.Event)
	OnCluster func(Cluster)
}

func (o Options) withDefaults(f fleet.Fleet) (Options, error) {
	var errs valid.Errors
	errs.NotNegative(field.NewPath("Concurrency"), o.Concurrency)
	if o.ConnectTimeout < 0 {
		errs.Invalid(field.NewPath("ConnectTimeout"), o.ConnectTimeout.String(), "must not be negative")
	}
	if o.ClusterTimeout < 0 {
		errs.Invalid(field.NewPath("ClusterTimeout"), o.ClusterTimeout.String(), "must not be negative")
	}
	if o.Deploy.Check.Previous != nil {
		errs.Invalid(field.NewPath("Deploy", "Check", "Previous"), field.OmitValueType{}, "is one cluster's; leave it nil, and each cluster's own is read from it")
	}
	if o.Only.IsZero() {
		o.Only = corbel.All()
	} else if len(f.Select(o.Only)) == 0 {
		errs.Invalid(field.NewPath("Only"), field.OmitValueType{}, "chooses no member; correct it")
	}
	o.Concurrency, o.ConnectTimeout = cmp.Or(o.Concurrency, 4), cmp.Or(o.ConnectTimeout, 30*time.Second)
	if valid.IsNil(o.Access) {
		o.Access = access.Contexts{}
	}
	if o.OnEvent == nil {
		o.OnEvent = func(string, deploy.Event) {}
	}
	if o.OnCluster == nil {
		o.OnCluster = func(Cluster) {}
	}
	return o, errs.Err()
}

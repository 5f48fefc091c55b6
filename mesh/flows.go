package mesh

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// Flows states who calls whom. The checker proves that each flow passes every
// layer, so a change that would cut one is an error before it ships.
//
// It also closes Namespaces to all else, with the policies of whichever CNI and
// mesh the cluster has. DNS, the mesh's tunnel and control plane, and the kubelet's
// probes stay open. Anything else, such as a metrics scraper, needs a flow.
type Flows struct {
	// Name starts the names of the policies. Empty means "flows".
	Name string
	// Namespaces are closed to all but the flows. With none, the flows are only checked.
	Namespaces []string
	// Flows are what must work. They may have an end in another namespace.
	Flows []Flow
}

var _ corbel.Declarer = Flows{}

// Declare wants policy enforced, and waits for every end to be enrolled.
func (f Flows) Declare(d *corbel.Declaration) {
	if len(f.Namespaces) == 0 {
		return
	}
	d.Want(need.NetworkPolicy{})
	d.Want(need.CiliumPolicy{})
	d.Want(need.Mesh{})
	d.Want(need.GatewayAPI{})
	namespaces := slices.Clone(f.Namespaces)
	for _, flow := range f.Flows {
		namespaces = append(namespaces, flow.From.Namespace, flow.To.Namespace)
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		d.Want(need.Enrolment{Namespace: namespace})
		d.Want(need.Waypoint{For: namespace})
	}
}

func (f Flows) validate() error {
	var errs valid.Errors
	errs.OptionalLabel(field.NewPath("Name"), f.Name)
	for i, namespace := range f.Namespaces {
		errs.Label(field.NewPath("Namespaces").Index(i), namespace)
	}
	seen := map[corbel.Workload]Workload{}
	for i, flow := range f.Flows {
		at := field.NewPath("Flows").Index(i)
		flow.validate(&errs, at)
		for end, w := range []Workload{flow.From, flow.To} {
			if earlier, known := seen[w.Ref()]; known && !reflect.DeepEqual(earlier, w) {
				errs.Invalid(at.Child([]string{"From", "To"}[end]), w.Ref().String(), "an earlier flow describes this workload differently; use one value for both")
			}
			seen[w.Ref()] = w
		}
	}
	return errs.Err()
}

// Render declares the flows, and adds the policies. Those that close a namespace are applied last.
func (f Flows) Render(s *corbel.Scope) error {
	if err := f.validate(); err != nil {
		return err
	}
	var errs []error
	for _, flow := range f.Flows {
		errs = append(errs, s.AddFlow(flow.declared()))
	}
	d := newDerivation(s, cmp.Or(f.Name, "flows"), f.Namespaces, f.Flows)
	if err := d.enforceable(); err != nil {
		return err
	}
	d.networkPolicies()
	d.istioPolicies()
	d.linkerdPolicies()
	return errors.Join(append(errs, d.errs...)...)
}

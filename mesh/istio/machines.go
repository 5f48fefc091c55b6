package istio

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"

	networkingapi "istio.io/api/networking/v1alpha3"
	networkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Machines are servers outside Kubernetes that run a sidecar. A Service whose
// selector fits their labels sends calls to them as to pods.
type Machines struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Labels are required.
	Labels map[string]string
	// ServiceAccount is the ServiceAccount whose identity they have. Empty means "default".
	ServiceAccount string
	// Network is theirs, if the pods cannot reach them directly.
	Network string
	// Addresses are of those that do not register themselves.
	Addresses []netip.Addr
}

var _ corbel.Declarer = Machines{}

// Objects returns their WorkloadGroup, and a WorkloadEntry for each address.
func (m Machines) Objects() (*networkingv1.WorkloadGroup, []*networkingv1.WorkloadEntry, error) {
	var errs valid.Errors
	group := &networkingv1.WorkloadGroup{TypeMeta: typeMeta(networkingGroup, "WorkloadGroup"), ObjectMeta: objectMeta(&errs, m.Namespace, m.Name)}
	if errs.Labels(field.NewPath("Labels"), m.Labels); len(m.Labels) == 0 {
		errs.Required(field.NewPath("Labels"), "give those that a Service will select")
	}
	errs.OptionalName(field.NewPath("ServiceAccount"), m.ServiceAccount)
	errs.OptionalLabel(field.NewPath("Network"), m.Network)
	group.Spec.Metadata = &networkingapi.WorkloadGroup_ObjectMeta{Labels: maps.Clone(m.Labels)}
	group.Spec.Template = &networkingapi.WorkloadEntry{ServiceAccount: m.ServiceAccount, Network: m.Network}
	var entries []*networkingv1.WorkloadEntry
	for i, address := range m.Addresses {
		errs.Address(field.NewPath("Addresses").Index(i), address)
		entries = append(entries, &networkingv1.WorkloadEntry{
			TypeMeta:   typeMeta(networkingGroup, "WorkloadEntry"),
			ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: fmt.Sprintf("%s-%x", m.Name, address.AsSlice())},
			Spec:       networkingapi.WorkloadEntry{Address: address.String(), Labels: maps.Clone(m.Labels), ServiceAccount: m.ServiceAccount, Network: m.Network},
		})
	}
	if err := errs.Err(); err != nil {
		return nil, nil, err
	}
	return group, entries, nil
}

// Declare waits for the mesh.
func (Machines) Declare(d *corbel.Declaration) { d.Want(istiod) }

// Render adds the group and its entries.
func (m Machines) Render(s *corbel.Scope) error {
	group, entries, err := m.Objects()
	if err != nil {
		return err
	}
	errs := []error{s.Add(group)}
	for _, entry := range entries {
		errs = append(errs, s.Add(entry))
	}
	return errors.Join(errs...)
}

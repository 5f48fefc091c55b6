package istio

import (
	networkingapi "istio.io/api/networking/v1alpha3"
	networkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A SidecarScope is Istio's kind Sidecar: it tells sidecars of only some namespaces'
// hosts, which saves their memory in a large mesh. Ambient mode ignores it.
type SidecarScope struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Pods is required.
	Pods corbel.Selector
	// Namespaces are those that the pods call, besides their own.
	Namespaces []string
	// ClosedEgress has them refuse every other host.
	ClosedEgress bool
}

var _ corbel.Declarer = SidecarScope{}

// Object returns the Sidecar.
func (c SidecarScope) Object() (*networkingv1.Sidecar, error) {
	var errs valid.Errors
	object := &networkingv1.Sidecar{TypeMeta: typeMeta(networkingGroup, "Sidecar"), ObjectMeta: objectMeta(&errs, c.Namespace, c.Name)}
	object.Spec.WorkloadSelector = workloadSelector(&errs, c.Pods)
	visible := []string{"./*"}
	for i, namespace := range c.Namespaces {
		errs.Label(field.NewPath("Namespaces").Index(i), namespace)
		visible = append(visible, namespace+"/*")
	}
	object.Spec.Egress = []*networkingapi.IstioEgressListener{{Hosts: visible}}
	if c.ClosedEgress {
		object.Spec.OutboundTrafficPolicy = &networkingapi.OutboundTrafficPolicy{Mode: networkingapi.OutboundTrafficPolicy_REGISTRY_ONLY}
	}
	return checked(&errs, object)
}

func workloadSelector(errs *valid.Errors, pods corbel.Selector) *networkingapi.WorkloadSelector {
	if labels := podLabels(errs, pods); labels != nil {
		return &networkingapi.WorkloadSelector{Labels: labels}
	}
	return nil
}

// Declare waits for the mesh.
func (SidecarScope) Declare(d *corbel.Declaration) { d.Want(istiod) }

// Render adds the Sidecar.
func (c SidecarScope) Render(s *corbel.Scope) error { return add(s, c.Object) }

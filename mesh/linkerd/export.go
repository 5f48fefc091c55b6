package linkerd

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An Export is how a Service is offered to the clusters that have a [Link] to this one.
type Export string

// The exports. The last two need a flat network.
const (
	// ThroughGateway makes it SERVICE-CLUSTER there. Its pods see the gateway's identity, not the caller's.
	ThroughGateway Export = "gateway"
	// PodToPod makes it SERVICE-CLUSTER there, called directly.
	PodToPod Export = "pod-to-pod"
	// Federated joins it with those of its name in every cluster, as SERVICE-federated.
	Federated Export = "federated"
)

// Labels returns those of the Service, as for a chart's values.
func (e Export) Labels() (map[string]string, error) {
	var errs valid.Errors
	valid.RequiredOneOf(&errs, field.NewPath("Export"), e, ThroughGateway, PodToPod, Federated)
	return e.labels(), errs.Err()
}

func (e Export) labels() map[string]string {
	return map[Export]map[string]string{
		ThroughGateway: {"mirror.linkerd.io/exported": "true"},
		PodToPod:       {"mirror.linkerd.io/exported": "remote-discovery"},
		Federated:      {"mirror.linkerd.io/federated": "member"},
	}[e]
}

// OnService returns the patch that labels one of the cluster's own, named as "namespace/name".
func (e Export) OnService(name string) corbel.Patch {
	labels, err := e.Labels()
	return corbel.TryEdit(name, func(service *corev1.Service) error {
		service.Labels = joined(service.Labels, labels)
		return err
	})
}

// Package service says which workloads stand behind each Service, and on which ports.
package service

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/workload"
)

// A Service is one of the input's.
type Service struct {
	Object corbel.Object
	Spec   *corev1.ServiceSpec
	// Backends are the workloads of the input that it selects. The cluster may have more.
	Backends []*workload.Workload
}

// Services are the input's, indexed.
type Services struct {
	All         []*Service
	ByName      map[string][]*Service
	ByNamespace map[string][]*Service
	ByBackend   map[*workload.Workload][]*Service
	ByAddress   map[netip.Addr]*Service
}

// Of returns the Services that decode.
func Of(in *rule.Input) *Services {
	return rule.Shared(in, func(in *rule.Input) *Services {
		all := &Services{
			ByName: map[string][]*Service{}, ByNamespace: map[string][]*Service{},
			ByBackend: map[*workload.Workload][]*Service{}, ByAddress: map[netip.Addr]*Service{},
		}
		workloads := indexWorkloads(in)
		for _, decoded := range rule.Decoded[corev1.Service](in, gvk.Service) {
			name, namespace, spec := decoded.Value.Name, decoded.Value.Namespace, &decoded.Value.Spec
			s := &Service{Object: decoded.Object, Spec: spec, Backends: workloads.selected(namespace, spec.Selector)}
			all.All = append(all.All, s)
			all.ByName[name] = append(all.ByName[name], s)
			all.ByNamespace[namespace] = append(all.ByNamespace[namespace], s)
			for _, backend := range s.Backends {
				all.ByBackend[backend] = append(all.ByBackend[backend], s)
			}
			for _, text := range append([]string{spec.ClusterIP}, spec.ClusterIPs...) {
				if address, err := netip.ParseAddr(text); err == nil {
					all.ByAddress[address] = s
				}
			}
		}
		return all
	})
}

// Port finds one of the Service's ports.
func (s *Service) Port(number int32, protocol corev1.Protocol) (corev1.ServicePort, bool) {
	for _, port := range s.Spec.Ports {
		if port.Port == number && Protocol(port) == protocol {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}

// Protocol returns a port's protocol, or its default.
func Protocol(port corev1.ServicePort) corev1.Protocol {
	return cmp.Or(port.Protocol, corev1.ProtocolTCP)
}

// Target returns the port of a backend that a Service's port leads to. It is
// zero for a name that the backend, which may be nil, does not declare.
func Target(port corev1.ServicePort, backend *workload.Workload) int32 {
	switch {
	case port.TargetPort.Type == intstr.Int || port.TargetPort.StrVal == "":
		return cmp.Or(port.TargetPort.IntVal, port.Port)
	case backend == nil:
		return 0
	}
	number, _ := backend.Port(port.TargetPort.StrVal, Protocol(port))
	return number
}

type label struct{ namespace, key, value string }

type byLabel map[label][]*workload.Workload

func indexWorkloads(in *rule.Input) byLabel {
	index := byLabel{}
	for _, w := range workload.All(in) {
		for key, value := range w.Pod.Labels {
			at := label{w.Namespace.Name, key, value}
			index[at] = append(index[at], w)
		}
	}
	return index
}

// selected tries only the workloads that have the selector's rarest label.
func (index byLabel) selected(namespace string, selector labels.Set) []*workload.Workload {
	var fewest, selected []*workload.Workload
	for key, value := range selector {
		having := index[label{namespace, key, value}]
		if len(having) == 0 {
			return nil
		}
		if fewest == nil || len(having) < len(fewest) {
			fewest = having
		}
	}
	for _, w := range fewest {
		if labels.ValidatedSetSelector(selector).Matches(labels.Set(w.Pod.Labels)) {
			selected = append(selected, w)
		}
	}
	return selected
}

// Behind returns the port of a workload that a Service's port leads to, if the
// workload is not known to listen on that number itself.
func (all *Services) Behind(w *workload.Workload, number int32, protocol corev1.Protocol) (front *Service, target int32) {
	if slices.ContainsFunc(w.Ports(), func(p corev1.ContainerPort) bool { return p.ContainerPort == number && p.Protocol == protocol }) {
		return nil, 0
	}
	for _, s := range all.ByBackend[w] {
		for _, port := range s.Spec.Ports {
			switch leadsTo := Target(port, w); {
			case Protocol(port) != protocol || leadsTo == 0:
			case leadsTo == number:
				return nil, 0
			case port.Port == number && front == nil:
				front, target = s, leadsTo
			}
		}
	}
	return front, target
}

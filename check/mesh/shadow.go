package mesh

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/model/gateway"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/service"
)

type endpointSlice = rule.Typed[discoveryv1.EndpointSlice]

const noBackend = "the Service has no backend, so connections to it are refused"

var shadowSlice = rule.Rule{
	ID:       "mesh/shadow-slice",
	Severity: rule.Error,
	Doc: `A Service with no selector has no EndpointSlice that kube-proxy can use.

A slice belongs to it only by the label kubernetes.io/service-name, and its ports only by name and protocol. No address may be a DNS name, loopback, link-local or another Service's, though a Gateway may take the first and the last. A controller may write the slice, so one that is absent is reported only with --complete.`,
	Run: func(p *rule.Pass) {
		owned := map[corbel.Ref][]endpointSlice{}
		for _, slice := range rule.Decoded[discoveryv1.EndpointSlice](p.Input, schema.GroupKind{Group: discoveryv1.GroupName, Kind: "EndpointSlice"}) {
			owner := corbel.Ref{Kind: "Service", Namespace: slice.Value.Namespace, Name: slice.Value.Labels[discoveryv1.LabelServiceName]}
			if namesake := (corbel.Ref{Kind: "Service", Namespace: owner.Namespace, Name: slice.Value.Name}); owner.Name == "" && isShadow(model.ServiceOf(p.Input, namesake)) {
				owner = namesake
				p.Report(rule.Finding{
					At: model.AtLabel(slice.Object, discoveryv1.LabelServiceName), Message: "the slice has no label that ties it to its Service",
					Why: noBackend, Fix: fmt.Sprintf("label it %s: %s", discoveryv1.LabelServiceName, namesake.Name),
				})
			}
			owned[owner] = append(owned[owner], slice)
		}
		parents := map[corbel.Ref]bool{{Kind: "Service", Namespace: "default", Name: "kubernetes"}: true}
		for _, r := range serviceRoutes(p.Input) {
			parents[r.To] = true
		}
		backends := map[corbel.Ref]bool{}
		for _, route := range gateway.Of(p.Input).Routes {
			for _, r := range route.Rules {
				for _, b := range r.Backends(p.Input) {
					backends[b.To] = backends[b.To] || slices.ContainsFunc(route.Parents, func(a *gateway.Attachment) bool { return a.To.Kind != "Service" })
				}
			}
		}
		for _, s := range service.Of(p.Input).All {
			ref := s.Object.Ref()
			_, hasEndpoints := p.Object(corbel.Ref{Kind: "Endpoints", Namespace: ref.Namespace, Name: ref.Name})
			switch {
			case !isShadow(s) || parents[ref]:
			case len(owned[ref]) > 0:
				reportSlices(p, s, owned[ref], backends[ref])
			case p.Complete() && !hasEndpoints && len(s.Object.GetOwnerReferences()) == 0 && !gateway.MayBeMade(p.Input, ref.Namespace):
				p.Report(rule.Finding{At: rule.At(s.Object, "spec"), Message: "the Service has no selector and no EndpointSlice", Why: noBackend, Fix: "add one of the two"})
			}
		}
	},
}

func isShadow(s *service.Service) bool {
	return s != nil && len(s.Spec.Selector) == 0 && s.Spec.Type != corev1.ServiceTypeExternalName
}

// reportSlices spares the addresses that only kube-proxy cannot use, if a Gateway or DNS hands them out.
func reportSlices(p *rule.Pass, s *service.Service, all []endpointSlice, behindGateway bool) {
	report := func(at rule.Location, message, fix string) {
		p.Report(rule.Finding{At: at, Message: message, Why: noBackend, Fix: fix, Related: see(rule.At(s.Object, ""), "this is its Service")})
	}
	for _, port := range s.Spec.Ports {
		if !slices.ContainsFunc(all, func(slice endpointSlice) bool {
			return slices.ContainsFunc(slice.Value.Ports, func(own discoveryv1.EndpointPort) bool {
				return ptr.Deref(own.Name, "") == port.Name && ptr.Deref(own.Protocol, corev1.ProtocolTCP) == service.Protocol(port)
			})
		}) && len(all[0].Value.Endpoints) > 0 && s.Spec.ClusterIP != corev1.ClusterIPNone {
			report(rule.At(all[0].Object, "ports"), fmt.Sprintf("no port is named %q with the protocol %s", port.Name, service.Protocol(port)), "name each port as the Service does")
		}
	}
	usable := func(slice endpointSlice) bool {
		return slice.Value.AddressType != discoveryv1.AddressTypeFQDN && (len(s.Spec.IPFamilies) == 0 || slices.Contains(s.Spec.IPFamilies, corev1.IPFamily(slice.Value.AddressType)))
	}
	if !behindGateway && !slices.ContainsFunc(all, usable) {
		report(rule.At(all[0].Object, "addressType"), fmt.Sprintf("kube-proxy has no use for addresses of the type %s here", all[0].Value.AddressType), "list IP addresses of the Service's family")
	}
	for _, slice := range all {
		for i, endpoint := range slice.Value.Endpoints {
			for j, text := range endpoint.Addresses {
				if fault := addressFault(p.Input, text, behindGateway || s.Spec.ClusterIP == corev1.ClusterIPNone); fault != "" {
					report(rule.At(slice.Object, corbel.Path(fmt.Sprintf("endpoints[%d].addresses[%d]", i, j))), text+" is "+fault, "give the server's own address")
				}
			}
		}
	}
}

func addressFault(in *rule.Input, text string, dialledDirectly bool) string {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return ""
	}
	_, inRange := cluster.Overlapping(cluster.Of(in).Services, netip.PrefixFrom(address, address.BitLen()))
	switch {
	case address.IsLoopback():
		return "loopback"
	case address.IsLinkLocalUnicast():
		return "link-local"
	case !dialledDirectly && (inRange || service.Of(in).ByAddress[address] != nil):
		return "a cluster IP"
	}
	return ""
}

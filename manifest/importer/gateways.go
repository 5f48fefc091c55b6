package importer

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
)

type labels = map[string]string

func gatewayCRDs(it *item) *proposal {
	if it.manifest == nil || it.manifest.Name != "gateway-api" || it.manifest.Source == nil {
		return nil
	}
	const releases = "https://github.com/kubernetes-sigs/gateway-api/releases/download/v"
	address := it.manifest.Source.String()
	crds := gateway.CRDs{Version: it.manifest.Version, Experimental: strings.Contains(address, "experimental"), Source: it.manifest.Source}
	if file := strings.TrimPrefix(address, releases+crds.Version); file == "/standard-install.yaml" || file == "/experimental-install.yaml" {
		crds.Source = nil
	}
	return &proposal{items: []*item{it}, block: crds}
}

func gatewayClass(ref corbel.Ref, o tree.Map) corbel.Block {
	return gateway.Class{Name: ref.Name, Controller: read[gatewayv1.GatewayController](o, "spec.controllerName"), Parameters: parameters(o, "spec.parametersRef")}
}

func parameters(o any, at string) gateway.Parameters {
	return gateway.Parameters{Group: text(o, at+".group"), Kind: text(o, at+".kind"), Name: text(o, at+".name"), Namespace: text(o, at+".namespace")}
}

func gatewayBlock(ref corbel.Ref, o tree.Map) corbel.Block {
	g := gateway.Gateway{
		Name: ref.Name, Namespace: ref.Namespace, Labels: read[labels](o, "metadata.labels"), Annotations: read[labels](o, "metadata.annotations"),
		Class: text(o, "spec.gatewayClassName"), Listeners: each(o, "spec.listeners", listener),
		Sets:      admission(read[any](o, "spec.allowedListeners.namespaces")),
		Addresses: each(o, "spec.addresses", func(a any) netip.Addr { return read[netip.Addr](a, "value") }),
		Infrastructure: gateway.Infrastructure{
			Labels: read[labels](o, "spec.infrastructure.labels"), Annotations: read[labels](o, "spec.infrastructure.annotations"),
			Parameters: parameters(o, "spec.infrastructure.parametersRef"),
		},
		BackendCertificate: secretRef(read[any](o, "spec.tls.backend.clientCertificateRef")),
		Default:            text(o, "spec.defaultScope") == "All",
	}
	check := func(node any, at string) gateway.ClientCheck {
		return gateway.ClientCheck{
			Port: read[int32](node, "port"), CAs: each(node, at+".validation.caCertificateRefs", nameOf),
			Optional: text(node, at+".validation.mode") == "AllowInsecureFallback",
		}
	}
	if has(o, "spec.tls.frontend.default.validation") {
		g.Clients = append(g.Clients, check(o, "spec.tls.frontend.default"))
	}
	g.Clients = append(g.Clients, each(o, "spec.tls.frontend.perPort", func(p any) gateway.ClientCheck { return check(p, "tls") })...)
	return g
}

// closed returns a Gateway or a set whose listeners will not open themselves to routes, or nil for any other block.
func closed(block corbel.Block) corbel.Block {
	shut := func(listeners []gateway.Listener) (stated []gateway.Listener) {
		for _, l := range listeners {
			if l.Routes == nil {
				l.Routes = gateway.SameNamespace{}
			}
			stated = append(stated, l)
		}
		return stated
	}
	switch b := block.(type) {
	case gateway.Gateway:
		b.Listeners = shut(b.Listeners)
		return b
	case gateway.ListenerSet:
		b.Listeners = shut(b.Listeners)
		return b
	}
	return nil
}

func nameOf(node any) string { return text(node, "name") }

func listenerSet(ref corbel.Ref, o tree.Map) corbel.Block {
	return gateway.ListenerSet{Name: ref.Name, Namespace: ref.Namespace, Gateway: parent(read[any](o, "spec.parentRef")), Listeners: each(o, "spec.listeners", listener)}
}

func listener(node any) gateway.Listener {
	protocol, port := text(node, "protocol"), read[int32](node, "port")
	usualName := strings.ToLower(protocol)
	usualPort, hasHosts := map[string]int32{"HTTP": 80, "HTTPS": 443, "TLS": 443}[protocol]
	if !hasHosts {
		usualName += "-" + strconv.Itoa(int(port))
	}
	return gateway.Listener{
		Name: unless(nameOf(node), usualName), Protocol: gatewayv1.ProtocolType(protocol), Port: unless(port, usualPort), Host: text(node, "hostname"),
		Certificates: each(node, "tls.certificateRefs", secretRef), Options: read[labels](node, "tls.options"),
		Routes: admission(read[any](node, "allowedRoutes.namespaces")),
		Kinds:  each(node, "allowedRoutes.kinds", func(k any) gateway.Kind { return read[gateway.Kind](k, "kind") }),
	}
}

func secretRef(node any) gateway.SecretRef {
	return gateway.SecretRef{Name: nameOf(node), Namespace: text(node, "namespace")}
}

func admission(node any) gateway.Admission {
	switch from := text(node, "from"); {
	case from == "Same":
		return gateway.SameNamespace{}
	case from == "All":
		return gateway.AllNamespaces{}
	case from != "Selector":
		return nil
	case text(node, "selector.matchExpressions[0].key") == corev1.LabelMetadataName:
		return read[gateway.Namespaces](node, "selector.matchExpressions[0].values")
	}
	return gateway.NamespaceSelector(selector(node, "selector"))
}

func backendTLSPolicy(ref corbel.Ref, o tree.Map) corbel.Block {
	return gateway.BackendTLSPolicy{
		Name: ref.Name, Namespace: ref.Namespace, Service: text(o, "spec.targetRefs[0].name"), PortName: text(o, "spec.targetRefs[0].sectionName"),
		Host: text(o, "spec.validation.hostname"), CAs: each(o, "spec.validation.caCertificateRefs", nameOf),
		Names: each(o, "spec.validation.subjectAltNames", func(n any) string { return cmp.Or(text(n, "hostname"), text(n, "uri")) }),
	}
}

func certificate(ref corbel.Ref, o tree.Map) corbel.Block {
	c := gateway.Certificate{Name: ref.Name, Namespace: ref.Namespace, Hosts: read[[]string](o, "spec.dnsNames"), Issuer: text(o, "spec.issuerRef.name")}
	if text(o, "spec.issuerRef.kind") == "ClusterIssuer" {
		c.Issuer, c.ClusterIssuer = "", c.Issuer
	}
	return c
}

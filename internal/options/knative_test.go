package options

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/knative"
)

var _ = cover("gateway/knative", row{
	name: "Serving", cluster: anyClass,
	blocks: []corbel.Block{
		edge,
		knative.Serving{
			Version: "1.23.0", Name: "a", Namespace: "b", Source: corbel.Dir("chart"), Domain: "example.com", ClusterIssuer: "acme",
			External: knative.Entry{Gateway: edge.Parent(), Class: "any", Service: types.NamespacedName{Namespace: "edge", Name: "proxy"}, Timeouts: true},
			Local:    knative.Entry{Gateway: gateway.Parent{Namespace: "edge", Name: "local"}, Class: "any"},
			Values:   corbel.Values{"knative_operator": corbel.Values{"knative_operator": corbel.Values{"tag": "v1.23.1"}}},
		},
		knative.Service{
			Name: "hello", Namespace: "shop", Container: corev1.Container{Image: "example.com/hello"}, Min: 1, Max: 2, Local: true,
			Traffic: []knative.Share{{Percent: 60}, {Revision: "hello-00003", Percent: 40, Tag: "qa"}},
		},
		knative.DomainMapping{Name: "hello.test", Namespace: "shop", Service: "hello"},
	},
	want: pairs{
		"KnativeServing knative-serving/knative-serving: spec.config.gateway.local-gateways":      `'[{"class":"any","gateway":"edge/local"}]'`,
		edgeAt + "spec.listeners[0].allowedRoutes.namespaces.selector.matchExpressions[0].values": "[edge, shop]",
		"ClusterDomainClaim hello.test: spec.namespace":                                           "shop",
	},
})

// Command knative puts a Knative Service behind Envoy Gateway, with a password.
//
// It is the corbel command over that cluster: try "check", "why" and "render". Make the
// Secret default/basic-auth with envoy.Users. It maps no further domain, since Envoy
// Gateway refuses the ExternalName that a knative.DomainMapping goes through.
package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/gateway/knative"
	"github.com/corbel-sdk/corbel/need"
)

const domain = "example.com"

func entry(name string, service corev1.ServiceType) (knative.Entry, []corbel.Block) {
	namespace := "eg-" + name
	proxy := envoy.Proxy{Name: name, Namespace: namespace, Proxies: envoy.Proxies{ServiceType: service, ServiceName: "knative-" + name}}
	g := gateway.Gateway{
		Name: namespace, Namespace: namespace, Listeners: []gateway.Listener{gateway.HTTP("")}, Infrastructure: gateway.Infrastructure{Parameters: proxy.Parameters()},
	}
	return knative.Entry{Gateway: g.Parent(), Class: "envoy", Service: types.NamespacedName{Namespace: namespace, Name: proxy.ServiceName}, Timeouts: true}, []corbel.Block{proxy, g}
}

func cluster() corbel.Cluster {
	external, outside := entry("external", corev1.ServiceTypeLoadBalancer)
	local, inside := entry("internal", corev1.ServiceTypeClusterIP)
	hello := knative.Service{
		Name: "helloworld-go", Namespace: "default",
		Container: corev1.Container{Image: "gcr.io/knative-samples/helloworld-go", Env: []corev1.EnvVar{{Name: "TARGET", Value: "Go Sample v1"}}},
		Traffic:   []knative.Share{{Revision: "helloworld-go-00003", Percent: 50}, {Percent: 50, Tag: "qa"}},
	}
	return corbel.Cluster{
		Name: "serverless", Distribution: corbel.Kind,
		Provided: []corbel.Need{need.LoadBalancer{}}, // cloud-provider-kind
		Blocks: slices.Concat(outside, inside, []corbel.Block{
			envoy.Install{Version: "1.9.1", BesideGateways: true},
			knative.Serving{Version: "1.23.0", External: external, Local: local, Domain: domain},
			hello,
			envoy.SecurityPolicy{Name: "helloworld-go", Targets: hello.Targets(domain), BasicAuth: "basic-auth"},
		}),
	}
}

func main() { cli.Main(cluster()) }

// Command lattice publishes an API in VPC Lattice, with a canary, for one IAM role.
// Beside it, an ALB stands before an Istio Gateway that has no address of its own.
//
// It is the corbel command over that cluster: try "check", "why" and "render".
package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/cni/awsvpc"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/aws"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func lattice() []corbel.Block {
	const namespace = "lattice-demo"
	network := gateway.Gateway{Name: "my-network", Namespace: namespace, Class: aws.LatticeClass, Listeners: []gateway.Listener{aws.LatticeHTTPS("")}}
	stable, canary := gateway.Service("service-stable", 8080), gateway.Service("service-canary", 8080)
	api := gateway.HTTPRoute{
		Name: "api", Namespace: namespace, Parents: []gateway.Parent{network.Parent()}, Rules: []gateway.Rule{gateway.Prefix("/api").Canary(stable, canary, 10)},
	}
	return []corbel.Block{
		aws.LatticeController{Version: "2.1.3", Network: network.Name}, network, api,
		aws.TargetPolicy{Service: stable.Name, Namespace: namespace, HealthPath: "/health"},
		aws.TargetPolicy{Service: canary.Name, Namespace: namespace, HealthPath: "/health"},
		aws.AuthPolicy{
			Name: "api", Namespace: namespace, Target: api.Target(),
			Allow: []aws.Caller{{Principals: []string{"arn:aws:iam::111122223333:role/orders"}, Prefixes: []string{"/api"}}},
		},
	}
}

func albBeforeIstio() []corbel.Block {
	const namespace = "istio-system"
	options := istio.GatewayOptions{Name: "internal-gateway", Namespace: namespace, ServiceType: corev1.ServiceTypeClusterIP}
	inner := gateway.Gateway{
		Name: options.Name, Namespace: namespace, Class: "istio", Listeners: []gateway.Listener{gateway.HTTP("")},
		Infrastructure: gateway.Infrastructure{Parameters: options.Parameters()},
	}
	outer := gateway.Gateway{Name: "alb", Namespace: namespace, Class: aws.ALBClass, Listeners: []gateway.Listener{aws.HTTPS("shop.example.com")}}
	proxies := gateway.Service(inner.Name+"-istio", 80)
	return []corbel.Block{
		istio.Ambient{Version: "1.31.0"}, istio.GatewayClass{}, options, inner, aws.LoadBalancerController{Version: "3.5.0"}, outer,
		gateway.HTTPRoute{Name: "istio", Namespace: namespace, Parents: []gateway.Parent{outer.Parent()}, Rules: []gateway.Rule{gateway.Prefix("/").To(proxies)}},
		aws.TargetGroup{Service: proxies.Name, Namespace: namespace, HealthPath: "/healthz/ready", HealthPort: 15021},
	}
}

func cluster() corbel.Cluster {
	return corbel.Cluster{Name: "prod", Distribution: corbel.EKS, Blocks: slices.Concat([]corbel.Block{awsvpc.Install{Version: "1.23.0"}}, lattice(), albBeforeIstio())}
}

func main() { cli.Main(cluster()) }

package corbel_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/awsvpc"
	"github.com/corbel-sdk/corbel/cni/calico"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/gateway/aws"
	"github.com/corbel-sdk/corbel/gateway/envoy"
	"github.com/corbel-sdk/corbel/gateway/traefik"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
	"github.com/corbel-sdk/corbel/need"
)

const mixedShop = `
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{name: http, port: 8080}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: example.com/web, ports: [{containerPort: 8080}], readinessProbe: {httpGet: {port: 8080}}}]}`

func mixedCNIs() map[string]corbel.Cluster {
	on := func(made corbel.Distribution, proxy corbel.KubeProxy, block corbel.Block) corbel.Cluster {
		network := corbel.Network{Pods: corbel.MustPrefixes("10.64.0.0/14"), APIServer: "api.example.com:6443", KubeProxy: proxy}
		return corbel.Cluster{Distribution: made, Network: network, Blocks: []corbel.Block{block}, Provided: []corbel.Need{need.LoadBalancer{}}}
	}
	return map[string]corbel.Cluster{
		"Cilium":                on(corbel.Kubeadm, corbel.KubeProxyIPTables, cilium.Install{Version: "1.20.5"}),
		"Cilium for kube-proxy": on(corbel.Kubeadm, corbel.NoKubeProxy, cilium.Install{Version: "1.20.5"}),
		"Cilium in BPF":         on(corbel.Kubeadm, corbel.NoKubeProxy, cilium.Install{Version: "1.20.5", Masquerade: cilium.BPFMasquerade{}}),
		"Cilium as a gateway":   on(corbel.Kubeadm, corbel.NoKubeProxy, cilium.Install{Version: "1.20.5", GatewayAPI: &cilium.GatewayAPI{}}),
		"Cilium on Talos":       on(corbel.Talos, corbel.NoKubeProxy, cilium.Install{Version: "1.20.5"}),
		"Calico":                on(corbel.Kubeadm, corbel.KubeProxyIPTables, calico.Install{Version: "3.32.1"}),
		"Calico in BPF":         on(corbel.Kubeadm, corbel.NoKubeProxy, calico.Install{Version: "3.32.1", Dataplane: calico.EBPF}),
		"VPC CNI":               on(corbel.EKS, corbel.KubeProxyIPTables, awsvpc.Install{Version: "1.23.0"}),
	}
}

func mixedMeshes(t *testing.T) map[string][]corbel.Block {
	t.Helper()
	root, err := mesh.NewRoot("root", 0)
	require.NoError(t, err)
	shop := []string{"shop"}
	return map[string][]corbel.Block{
		"no mesh":             nil,
		"Istio ambient":       {istio.Ambient{Version: "1.31.0", Namespaces: shop}},
		"Istio with waypoint": {istio.Ambient{Version: "1.31.0", Namespaces: shop}, istio.Waypoint{Namespace: "shop"}},
		"Istio by init":       {istio.Sidecars{Version: "1.31.0", Namespaces: shop}},
		"Istio by CNI":        {istio.Sidecars{Version: "1.31.0", Namespaces: shop, CNI: &istio.Component{}}},
		"Linkerd by init":     {linkerd.Install{Version: "2026.8.3", Namespaces: shop, Trust: root.Trust()}},
		"Linkerd by CNI":      {linkerd.Install{Version: "2026.8.3", Namespaces: shop, Trust: root.Trust(), CNI: &linkerd.Component{}}},
	}
}

func mixedGateways() map[string][]corbel.Block {
	serving := func(class string, installs ...corbel.Block) []corbel.Block {
		public := gateway.Gateway{Name: "public", Namespace: "edge", Class: class, Listeners: []gateway.Listener{gateway.HTTP("shop.example.com")}}
		return append(installs, public, gateway.HTTPRoute{
			Name: "web", Namespace: "shop", Parents: []gateway.Parent{public.Parent()}, Rules: []gateway.Rule{gateway.Prefix("/").To(gateway.Service("web", 8080))},
		})
	}
	return map[string][]corbel.Block{
		"no gateway": nil,
		"Envoy":      serving("envoy", envoy.Install{Version: "1.9.1", Class: "envoy"}),
		"Traefik":    serving("traefik", traefik.Install{Version: "41.3.0"}),
		"Istio's":    serving("istio", istio.GatewayClass{}),
		"Cilium's":   serving("cilium"),
		"ALB":        serving(aws.ALBClass, aws.LoadBalancerController{Version: "3.5.0"}),
	}
}

func canWork(network, meshed, entry string) bool {
	switch entry {
	case "Istio's":
		if !strings.HasPrefix(meshed, "Istio") {
			return false
		}
	case "Cilium's":
		return network == "Cilium as a gateway"
	case "ALB":
		return network == "VPC CNI"
	}
	return network != "Cilium on Talos" || !strings.HasSuffix(meshed, "by init") // Talos refuses the init container.
}

// mixedPolicies close the shop to all but the proxies of one kind of gateway.
func mixedPolicies(entry string) map[string][]corbel.Block {
	web := mesh.App("shop", "web")
	isolated, flow := []corbel.Block{cni.Isolation{Namespace: "shop"}}, web.Serves(8080)
	if namespace := map[string]string{"Envoy": "envoy-gateway-system", "Traefik": "traefik", "Istio's": "edge"}[entry]; namespace != "" {
		isolated = append(isolated, cni.NetworkPolicy{
			Name: "from-gateway", Namespace: "shop", Pods: corbel.Label("app", "web"),
			Ingress: []cni.Rule{{Peers: []cni.Peer{cni.Namespace(namespace)}, Ports: []cni.Port{cni.TCP(8080)}}},
		})
	}
	if entry == "Istio's" {
		flow = istio.GatewayPods(gateway.Gateway{Name: "public", Namespace: "edge"}).Calls(web, 8080)
	}
	return map[string][]corbel.Block{
		"open":     nil,
		"isolated": isolated,
		"flows":    {mesh.Flows{Namespaces: []string{"shop"}, Flows: []mesh.Flow{flow}}},
	}
}

func TestEveryValidMixPassesTheChecker(t *testing.T) {
	mixes := 0
	for network, cluster := range mixedCNIs() {
		for meshed, meshBlocks := range mixedMeshes(t) {
			for entry, gatewayBlocks := range mixedGateways() {
				for policy, policyBlocks := range mixedPolicies(entry) {
					if !canWork(network, meshed, entry) {
						continue
					}
					mixes++
					cluster.Name = "mix"
					mix := cluster
					mix.Blocks = slices.Concat(cluster.Blocks, meshBlocks, gatewayBlocks, policyBlocks, []corbel.Block{corbel.YAML{Name: "shop", Text: mixedShop}})
					if bundle, err := mix.Render(); assert.NoError(t, err, "%s, %s, %s, %s", network, meshed, entry, policy) {
						for _, f := range check.Run(bundle, check.Options{}).AtLeast(check.Warning) {
							assert.Failf(t, f.Rule+": "+f.Message, "%s, %s, %s, %s", network, meshed, entry, policy)
						}
					}
				}
			}
		}
	}
	t.Logf("%d mixes", mixes)
}

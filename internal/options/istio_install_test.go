package options

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/charttest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

const (
	istioVersion = "1.31.0"
	istiodAt     = "Release istio-system/istiod: "
)

var (
	forIstio    = corbel.Cluster{Provided: []corbel.Need{need.ChainedCNI{}, need.LoadBalancer{}}}
	istioRoot   = must(mesh.NewRoot("root", 0))
	istioCA     = must(istioRoot.Issue("test", 0))
	withAmbient = meshed(istio.Ambient{Version: istioVersion, Namespaces: []string{"shop"}})
	withSidecar = meshed(istio.Sidecars{Version: istioVersion, Namespaces: []string{"shop"}})
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func meshed(blocks ...corbel.Block) corbel.Cluster {
	return corbel.Cluster{Provided: forIstio.Provided, Blocks: blocks}
}

func named(name string) istio.Component {
	return istio.Component{Name: name, Values: corbel.Values{"global": corbel.Values{"resourceScope": "all"}}}
}

func onPlatform(platform istio.Platform) row {
	return row{
		name: "Platform " + string(platform), cluster: forIstio, blocks: []corbel.Block{istio.Sidecars{Version: istioVersion, Platform: platform, CNI: &istio.Component{}}},
		want: pairs{"Release istio-system/istio-cni: global.platform": string(platform), istiodAt + "cni.enabled": "true"},
	}
}

var _ = cover("mesh/istio",
	onPlatform(istio.GKE), onPlatform(istio.K3d), onPlatform(istio.K3s), onPlatform(istio.MicroK8s), onPlatform(istio.Minikube), onPlatform(istio.OpenShift),
	row{
		name: "Ambient", cluster: forIstio,
		blocks: []corbel.Block{istio.Ambient{
			Version: istioVersion, Namespace: "mesh", AgentNamespace: "agents", Source: corbel.Dir("istio"), Platform: istio.GKE,
			Namespaces: []string{"shop"}, Trust: istioCA.Trust(), Revision: "blue", Tags: []string{"stable"},
			Others: []istio.Revision{{Version: "1.31.1", Name: "green", Values: corbel.Values{"replicaCount": 2}}},
			Base:   named("crds"), Istiod: named("control"), CNI: named("plugin"), Ztunnel: istio.Component{Name: "proxy"},
			Config: istio.Config{TrustDomain: "shop.example", TrustDomainAliases: []string{"old.example"}, MutualTLS: istio.Strict, AccessLog: true, Providers: []istio.Provider{
				{Name: "traces", Kind: istio.OpenTelemetryTraces, Host: "otel.ops.svc.cluster.local", Port: 4317},
				{Name: "logs", Kind: istio.OpenTelemetryLogs, Host: "otel.ops.svc.cluster.local", Port: 4317},
				{Name: "zipkin", Kind: istio.ZipkinTraces, Host: "zipkin.ops.svc.cluster.local", Port: 9411},
				{Name: "login", Kind: istio.HTTPAuthorizer, Host: "login.ops.svc.cluster.local", Port: 80},
				{Name: "opa", Kind: istio.GRPCAuthorizer, Host: "opa.ops.svc.cluster.local", Port: 9191},
			}},
		}},
		want: pairs{
			"Release mesh/control: trustedZtunnelNamespace":          "agents",
			"Release mesh/control: revisionTags":                     "[default, stable]",
			"Release mesh/control: meshConfig.extensionProviders[0]": "{name: traces, opentelemetry: {service: otel.ops.svc.cluster.local, port: 4317}}",
			"Release mesh/istiod-green: meshConfig.trustDomain":      "shop.example",
			"Release mesh/crds: defaultRevision":                     "blue",
			"Release agents/proxy: revision":                         "blue",
			"Namespace shop: metadata.labels":                        "{istio.io/dataplane-mode: ambient}",
		},
	},
	row{
		name: "Sidecars", cluster: forIstio,
		blocks: []corbel.Block{istio.Sidecars{
			Version: istioVersion, Namespace: "mesh", AgentNamespace: "kube-system", Source: corbel.Dir("istio"), Namespaces: []string{"shop"}, ClosedEgress: true,
			Config: istio.Config{AccessLog: true}, Revision: "blue", Tags: []string{"stable"}, Base: named("crds"), Istiod: named("control"), CNI: &istio.Component{},
			Others: []istio.Revision{{Version: "1.31.1", Namespaces: []string{"trial"}}},
			Trust:  mesh.Trust{Roots: []*x509.Certificate{istioRoot.Certificate()}, Issuer: mesh.CertManager{ClusterIssuer: "root", Lifetime: 48 * time.Hour}},
		}},
		want: pairs{
			"Release mesh/control: meshConfig.outboundTrafficPolicy": "{mode: REGISTRY_ONLY}",
			"Certificate mesh/cacerts: spec.issuerRef":               "{kind: ClusterIssuer, name: root}",
			"Namespace shop: metadata.labels":                        "{istio.io/rev: blue}",
			"Namespace trial: metadata.labels":                       "{istio.io/rev: 1-31-1}",
		},
	},
	row{
		name: "Enrol", cluster: meshed(istio.Ambient{Version: istioVersion, Tags: []string{"stable"}}),
		blocks: []corbel.Block{istio.Enrol{Namespace: "a", Mode: istio.AmbientMode}, istio.Enrol{Namespace: "b", Mode: istio.SidecarMode, Revision: "stable"}},
		want:   pairs{"Namespace a: metadata.labels": "{istio.io/dataplane-mode: ambient}", "Namespace b: metadata.labels": "{istio.io/rev: stable}"},
	},
	row{
		name: "Waypoint", cluster: meshed(istio.Ambient{Version: istioVersion, Namespaces: []string{"shop", "proxies"}, Tags: []string{"stable"}}),
		blocks: []corbel.Block{
			istio.Waypoint{Name: "shared", Namespace: "proxies", For: istio.ForAll, Namespaces: []string{"shop"}, Ingress: true, Revision: "stable"},
			istio.Waypoint{Name: "pods", Namespace: "shop", For: istio.ForPods, OptIn: true}, istio.Waypoint{Namespace: "proxies", For: istio.ForServices},
		},
		want: pairs{
			"Gateway shop/pods: spec": "{gatewayClassName: istio-waypoint, listeners: [{name: mesh, port: 15008, protocol: HBONE}]}",
			"Namespace shop: metadata.labels": `{istio.io/dataplane-mode: ambient, istio.io/use-waypoint: shared, istio.io/use-waypoint-namespace: proxies,
				istio.io/ingress-use-waypoint: "true"}`,
		},
	},
	row{
		name: "GatewayClass", cluster: withAmbient,
		blocks: []corbel.Block{istio.GatewayClass{}, gateway.Gateway{Name: "public", Namespace: "edge", Listeners: []gateway.Listener{gateway.HTTP("")}}, istio.GatewayOptions{
			Name: "sizes", Namespace: "edge", ServiceType: corev1.ServiceTypeNodePort, Replicas: 2, MaxReplicas: 4, MinAvailable: 1, ServiceAccountAnnotations: map[string]string{"a": "b"},
		}},
		want: pairs{"Gateway edge/public: spec.gatewayClassName": "istio", "ConfigMap edge/sizes: data.service": `"spec:\n\x20 type: NodePort\n"`},
	},
	row{
		name: "ambient Membership", cluster: withAmbient,
		blocks: []corbel.Block{istio.Membership{Mesh: "mesh1", Mode: istio.AmbientMode, Network: "network1", Peers: []istio.Peer{{Name: "west", Network: "network2", APIServer: "west.example.com:6443"}}}},
		want: pairs{ //nolint:gosec // These are names of Secrets.
			istiodAt + "global":                                             "{meshID: mesh1, multiCluster: {clusterName: test}, network: network1}",
			istiodAt + "env":                                                `{AMBIENT_ENABLE_MULTI_NETWORK: "true"}`,
			"Release istio-system/ztunnel: network":                         "network1",
			"Namespace istio-system: metadata.labels":                       "{topology.istio.io/network: network1}",
			"Secret istio-system/istio-remote-secret-west: metadata.labels": `{istio/multiCluster: "true"}`,
			"Gateway istio-system/istio-eastwestgateway: spec": `{gatewayClassName: istio-east-west, listeners: [{name: mesh, port: 15008, protocol: HBONE,
				tls: {mode: Terminate, options: {gateway.istio.io/tls-terminate-mode: ISTIO_MUTUAL}}}]}`,
		},
	},
	row{
		name: "primary Membership", cluster: withSidecar,
		blocks: []corbel.Block{istio.Membership{
			Mesh: "mesh1", Mode: istio.SidecarMode, Network: "network1", Peers: []istio.Peer{{Name: "west", Network: "network2", Primary: "test"}}, EastWestValues: corbel.Values{"replicaCount": 2},
		}},
		want: pairs{
			istiodAt + "global.externalIstiod":                           "true",
			"Release istio-system/istio-eastwestgateway: networkGateway": "network1",
			"Gateway istio-system/cross-network: spec.servers":           `[{port: {number: 15443, name: tls, protocol: TLS}, tls: {mode: AUTO_PASSTHROUGH}, hosts: ["*.local"]}]`,
			"VirtualService istio-system/istiod: spec.tls[1].route":      "[{destination: {host: istiod.istio-system.svc.cluster.local, port: {number: 443}}}]",
		},
	},
	row{
		name: "remote Membership", cluster: withSidecar,
		blocks: []corbel.Block{istio.Membership{Mesh: "mesh1", Mode: istio.SidecarMode, Network: "flat", Primary: "east", Peers: []istio.Peer{{Name: "east", Network: "flat"}}}},
		want: pairs{
			istiodAt + "profile": "remote", istiodAt + "istiodRemote.injectionPath": "/inject/cluster/test/net/flat",
			"Namespace istio-system: metadata.annotations": "{topology.istio.io/controlPlaneClusters: east}",
		},
	},
	row{
		name: "EgressGateway", cluster: withSidecar,
		blocks: []corbel.Block{istio.EgressGateway{Name: "istio-egress", Namespace: "egress", Hosts: []string{"api.example.com"}, Values: corbel.Values{"replicaCount": 2}}},
		want: pairs{
			"Release egress/istio-egress: service.type":                             "ClusterIP",
			"VirtualService egress/istio-egress.api.example.com: spec.gateways":     "[mesh, istio-egress]",
			"VirtualService egress/istio-egress.api.example.com: spec.tls[0].route": "[{destination: {host: istio-egress.egress.svc.cluster.local, port: {number: 443}}}]",
		},
	},
)

// The charts hold their values to schemas, and fail on some combinations.
func TestIstioChartsRender(t *testing.T) {
	rendered := map[string]bool{}
	eachRow(t, func(t *testing.T, _ row, b *corbel.Bundle) {
		t.Helper()
		for _, release := range b.Releases {
			if key := release.Chart + tree.Format(release.Values); catalog.Identify(release).IsIstio() && !rendered[key] {
				rendered[key] = true
				assert.NotEmpty(t, charttest.Render(t, release))
			}
		}
	})
	assert.Greater(t, len(rendered), 20)
}

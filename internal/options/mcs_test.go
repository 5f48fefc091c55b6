package options

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/mesh/mcs"
)

var _ = cover("mesh/mcs", row{
	name: "CoreDNS",
	blocks: []corbel.Block{
		mcs.CRDs{Version: "0.6.0", Source: corbel.Dir("crds")},
		mcs.CoreDNS{Zone: "fleet.local", Image: "example.com/dns:1.13.0", Namespace: "dns", Deployment: "a", Container: "b", ConfigMap: "c", ServiceAccount: "d", Key: "e"},
	},
	want: pairs{
		"Amendment dns/deployment:a:b: minimumImage":              "{container: b, version: 1.12.2, image: 'example.com/dns:1.13.0'}",
		"Amendment dns/configmap:c:fleet.local: multiclusterZone": "{key: e, zone: fleet.local}",
		"ClusterRoleBinding corbel:mcs:dns:d: subjects":           "[{kind: ServiceAccount, namespace: dns, name: d}]",
		"ClusterRole corbel:mcs:dns:d: rules":                     "[{apiGroups: [multicluster.x-k8s.io], resources: [serviceimports], verbs: [list, watch]}]",
	},
}, row{
	name: "Export through Cilium", cluster: withPods,
	blocks: append(installCilium(cilium.Install{ClusterMesh: &cilium.ClusterMesh{Name: "east", ID: 1, MCS: &cilium.MCS{ConfigureCoreDNS: true}}}),
		mcs.Export{Name: "cart", Namespace: "shop", Labels: map[string]string{"a": "b"}, Annotations: map[string]string{"c": "d"}}),
	want:   pairs{"ServiceExport shop/cart: spec": "{exportedLabels: {a: b}, exportedAnnotations: {c: d}}"},
	config: pairs{"clustermesh-enable-mcs-api": "true"},
}, row{
	name: "Import",
	blocks: []corbel.Block{
		mcs.Import{
			Name: "cart", Namespace: "shop", IPs: []netip.Addr{netip.MustParseAddr("10.96.7.7")}, StickyClients: true,
			Ports:    []mcs.Port{{Name: "grpc", Number: 80, Target: 8080, AppProtocol: "kubernetes.io/h2c"}, {Name: "quic", Number: 80, Protocol: corev1.ProtocolUDP}},
			Clusters: []mcs.Cluster{{Name: "east", Endpoints: []mcs.Endpoint{{Address: netip.MustParseAddr("192.0.2.1")}}}},
		},
		mcs.Import{
			Name: "db", Namespace: "shop", Headless: true, Ports: []mcs.Port{{Number: 5432}},
			Clusters: []mcs.Cluster{{Name: "east", Endpoints: []mcs.Endpoint{{Address: netip.MustParseAddr("2001:db8::1"), Hostname: "db-0"}}}},
		},
	},
	want: pairs{
		"ServiceImport shop/cart: spec.ips":               "[10.96.7.7]",
		"Service shop/derived-bsqa4s8pq5: spec.clusterIP": "10.96.7.7",
		"EndpointSlice shop/cart.east.ipv4-0: metadata.labels": `{kubernetes.io/service-name: derived-bsqa4s8pq5, endpointslice.kubernetes.io/managed-by: corbel.dev,
			multicluster.kubernetes.io/service-name: cart, multicluster.kubernetes.io/source-cluster: east}`,
		"EndpointSlice shop/cart.east.ipv4-0: ports[0].port":       "8080",
		"ServiceImport shop/db: spec.type":                         "Headless",
		"EndpointSlice shop/db.east.ipv6-0: endpoints[0].hostname": "db-0",
	},
})

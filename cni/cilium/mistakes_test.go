package cilium_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/internal/blocktest"
)

var (
	ip     = netip.MustParseAddr
	prefix = netip.MustParsePrefix
	ranges = corbel.MustPrefixes
)

func TestMistakesInTheInstall(t *testing.T) {
	pool := func(a cilium.Addresses) cilium.Install { return cilium.Install{IPAM: cilium.ClusterPool{Addresses: a}} }
	for name, test := range map[string]struct {
		install cilium.Install
		want    []string
	}{
		"names":                     {cilium.Install{Name: "A", Namespace: "a.b", APIServer: "https://api", Operators: -1}, []string{"Name", "Namespace", "APIServer", "Operators"}},
		"choices":                   {cilium.Install{Routing: cilium.Tunnel{Protocol: "gre"}, Families: "v4", Identities: "etcd"}, []string{"Routing.Protocol", "Families", "Identities"}},
		"a port that is too high":   {cilium.Install{Routing: cilium.Tunnel{Port: 65536}}, []string{"Routing.Port"}},
		"Calico's tunnel":           {cilium.Install{Routing: cilium.Tunnel{Protocol: cni.IPIP, Port: -1}}, []string{"Routing.Protocol", "Routing.Port"}},
		"host bits":                 {cilium.Install{Routing: cilium.Native{IPv4Range: prefix("10.0.0.1/8")}}, []string{"Routing.IPv4Range"}},
		"the other family":          {cilium.Install{Routing: cilium.Native{IPv4Range: prefix("10.0.0.0/8"), IPv6Range: prefix("10.0.0.0/8")}}, []string{"Routing.IPv6Range"}},
		"a range that misses pods":  {cilium.Install{Routing: cilium.Native{IPv4Range: prefix("10.64.0.0/16")}}, []string{"Routing.IPv4Range"}},
		"a range below a block":     {pool(cilium.Addresses{Ranges: ranges("10.0.0.0/25")}), []string{"IPAM.Ranges[0]"}},
		"too many blocks":           {pool(cilium.Addresses{Ranges: ranges("fd00::/56"), IPv6Block: 120}), []string{"IPAM.Ranges[0]"}},
		"overlapping ranges":        {pool(cilium.Addresses{Ranges: ranges("10.0.0.0/8", "10.1.0.0/16")}), []string{"IPAM.Ranges[1]"}},
		"a tag that splits":         {cilium.Install{IPAM: cilium.ENI{SubnetTags: map[string]string{"a": "b,c=d"}, Role: "admin"}}, []string{"IPAM.SubnetTags[a]", "IPAM.Role"}},
		"ENI in a tunnel":           {cilium.Install{IPAM: cilium.ENI{}, Routing: cilium.Tunnel{}}, []string{"Routing"}},
		"AKS with no tunnel":        {cilium.Install{Platform: cilium.AKS{}, Routing: cilium.Native{}}, []string{"Routing"}},
		"iptables on any device":    {cilium.Install{IPAM: cilium.MultiPool{}, Masquerade: cilium.IPTablesMasquerade{}}, []string{"Masquerade.Interfaces"}},
		"text in an interface":      {cilium.Install{Masquerade: cilium.IPTablesMasquerade{Interfaces: []string{"a\n  b: c"}}}, []string{"Masquerade.Interfaces[0]"}},
		"DSR in VXLAN":              {cilium.Install{Routing: cilium.Tunnel{Protocol: cni.VXLAN}, Services: cilium.Services{Forwarding: cilium.DSR}}, []string{"tunnelProtocol"}},
		"BBR beside kube-proxy":     {cilium.Install{KubeProxyReplacement: new(false), Datapath: cilium.Datapath{BBR: true}}, []string{"kubeProxyReplacement"}},
		"BBR on Talos":              {cilium.Install{Platform: cilium.Talos{}, Datapath: cilium.Datapath{BBR: true}}, []string{"Datapath.HostRouting"}},
		"IPsec and host firewall":   {cilium.Install{Encryption: cilium.IPsec{}, Features: cilium.Features{HostFirewall: new(true)}}, []string{"Encryption"}},
		"IPsec and bandwidth":       {cilium.Install{Encryption: cilium.IPsec{}, Datapath: cilium.Datapath{Bandwidth: true}}, []string{"Encryption"}},
		"egress in a kvstore":       {cilium.Install{Identities: cilium.InKVStore, Features: cilium.Features{EgressGateway: new(true)}}, []string{"Features.EgressGateway"}},
		"a lease that is too short": {cilium.Install{Leases: cilium.Leases{Duration: 5 * time.Second}}, []string{"Leases.Duration"}},
		"a retry that is too slow":  {cilium.Install{Leases: cilium.Leases{RenewDeadline: 2400 * time.Millisecond}}, []string{"Leases.RenewDeadline"}},
		"a relay with no Hubble":    {cilium.Install{Hubble: cilium.Hubble{Enabled: new(false), Relay: true}}, []string{"Hubble.Enabled"}},
		"veth with no network":      {cilium.Install{Chaining: cilium.Chaining{Mode: cilium.BehindVeth}}, []string{"Chaining.Network"}},
		"another name on RKE2":      {cilium.Install{Platform: cilium.RKE2{}, Name: "cni"}, []string{"Platform"}},
		"a mesh with no identity": {
			cilium.Install{ClusterMesh: &cilium.ClusterMesh{Name: "default", ID: 256, Peers: []cilium.MeshPeer{{Name: "b"}}}},
			[]string{"ClusterMesh.Name", "ClusterMesh.ID", "ClusterMesh.Peers[0].Address"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.install.Version = version
			assert.ElementsMatch(t, test.want, blocktest.Fields(t, withPods("10.64.0.0/14"), test.install))
		})
	}
}

func TestMistakesInObjects(t *testing.T) {
	egress := func(rule cilium.Rule) cilium.Policy {
		return cilium.Policy{Name: "a", Namespace: "a", Pods: corbel.All(), Egress: []cilium.Rule{rule}}
	}
	world, web, get := []cni.Peer{cilium.World}, []cni.Port{cni.TCP(80)}, []cilium.HTTP{{Method: "GET"}}
	for name, test := range map[string]struct {
		block corbel.Block
		want  []string
	}{
		"an empty pod pool":       {cilium.PodPool{}, []string{"Name", "Ranges"}},
		"an empty pool":           {cilium.LoadBalancerPool{}, []string{"Name", "Ranges", "Services"}},
		"an empty announcement":   {cilium.L2Announcement{}, []string{"Name", "Services"}},
		"an empty BGP":            {cilium.BGP{}, []string{"Name", "Nodes", "ASN", "Peers", "Advertise"}},
		"an empty egress gateway": {cilium.EgressGateway{}, []string{"Name", "Pods.Selector", "Pods.Namespace", "To", "Exits"}},
		"an empty tenant":         {cilium.Tenant{}, []string{"Name", "Pods.Ranges"}},
		"an empty policy":         {cilium.Policy{}, []string{"Name", "Namespace", "Pods", "Isolate"}},
		"an empty cluster policy": {cilium.ClusterPolicy{}, []string{"Name", "Subject", "Isolate"}},
		"an empty rule":           {egress(cilium.Rule{}), []string{"Egress[0].Peers", "Egress[0].Ports"}},
		"a tenant's ranges": {
			cilium.Tenant{Name: "a", Pods: cilium.Addresses{Ranges: ranges("10.0.0.0/28")}, LoadBalancers: ranges("10.1.0.1/24")},
			[]string{"Pods.Ranges[0]", "LoadBalancers[0]"},
		},
		"spans": {
			cilium.LoadBalancerPool{Name: "a", Services: cilium.AllServices(), Ranges: ranges("192.0.2.0/28"), Spans: []cilium.Span{
				{First: ip("192.0.2.15"), Last: ip("192.0.2.20")}, {First: ip("192.0.2.90"), Last: ip("192.0.2.80")}, {First: ip("192.0.2.99"), Last: ip("fd00::1")},
			}},
			[]string{"Spans[0]", "Spans[1].Last", "Spans[2].Last"},
		},
		"a peer's port": {
			cilium.BGP{
				Name: "a", Nodes: corbel.All(), ASN: 1, Advertise: []cilium.Routes{cilium.PodRoutes{}},
				Peers: []cilium.BGPPeer{{Name: "a", ASN: 2, Port: 65536}, {Name: "b", ASN: 2, Port: -1}, {Name: "c", ASN: 2, Port: 65535}},
			},
			[]string{"Peers[0].Port", "Peers[1].Port"},
		},
		"a peer": {
			cilium.BGP{
				Name: "a", Nodes: corbel.All(), ASN: 1,
				Peers:     []cilium.BGPPeer{{Name: "a", Hold: 9 * time.Second, KeepAlive: 10 * time.Second}, {Name: "a", ASN: 2, GracefulRestart: time.Millisecond}},
				Advertise: []cilium.Routes{nil, cilium.PodRoutes{Attributes: cilium.Attributes{Communities: []cilium.Community{"65536:1"}}}},
			},
			[]string{"Peers[0].ASN", "Peers[0].KeepAlive", "Peers[1].Name", "Peers[1].GracefulRestart", "Advertise[0]", "Advertise[1].Communities[0]"},
		},
		"two sources for an exit": {
			cilium.EgressGateway{Name: "a", Pods: cni.Namespace("a"), To: ranges("0.0.0.0/0"), Exits: []cilium.Exit{{Node: corbel.All(), Address: ip("192.0.2.1"), Interface: "eth0"}}},
			[]string{"Exits[0].Interface"},
		},
		"a URL as a name":      {egress(cilium.Rule{Peers: []cni.Peer{cilium.FQDN("https://a.io")}, Ports: web}), []string{"Egress[0].Peers[0]"}},
		"denying a name":       {egress(cilium.Rule{Peers: []cni.Peer{cilium.FQDN("a.io")}, Ports: web, Deny: true}), []string{"Egress[0].Peers"}},
		"denying a request":    {egress(cilium.Rule{Peers: world, Ports: web, HTTP: get, Deny: true}), []string{"Egress[0].Deny"}},
		"HTTP on UDP":          {egress(cilium.Rule{Peers: world, Ports: cni.DNSPorts(), HTTP: get}), []string{"Egress[0].Ports"}},
		"HTTP on every port":   {egress(cilium.Rule{Peers: world, Ports: cni.AllPorts(), HTTP: get}), []string{"Egress[0].Ports"}},
		"HTTP on ICMP":         {egress(cilium.Rule{Peers: world, ICMP: cilium.Ping(), HTTP: get}), []string{"Egress[0].Ports"}},
		"an empty request":     {egress(cilium.Rule{Peers: world, Ports: web, HTTP: []cilium.HTTP{{}, {Path: "("}}}), []string{"Egress[0].HTTP[0]", "Egress[0].HTTP[1].Path"}},
		"a header with a line": {egress(cilium.Rule{Peers: world, Ports: web, HTTP: []cilium.HTTP{{Headers: map[string]string{"A": "b\r\nC: d"}}}}), []string{"Egress[0].HTTP[0].Headers[A]"}},
		"a name as a source": {
			cilium.Policy{Name: "a", Namespace: "a", Pods: corbel.All(), Ingress: []cilium.Rule{{Peers: []cni.Peer{cilium.FQDN("a.io")}, Ports: web, DNS: []cilium.FQDN{"*"}}}},
			[]string{"Ingress[0].Peers", "Ingress[0].DNS"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.ElementsMatch(t, test.want, blocktest.Fields(t, corbel.Cluster{}, test.block))
		})
	}
}

func TestEKSNeedsAChoice(t *testing.T) {
	eks := corbel.Cluster{Distribution: corbel.EKS}
	assert.Equal(t, []string{"Platform"}, blocktest.Fields(t, eks, cilium.Install{Version: version}))
	assert.Len(t, blocktest.Render(t, eks, cilium.Install{Version: version, IPAM: cilium.ENI{}}).Releases, 1)
}

func TestAClashNamesBothBlocks(t *testing.T) {
	announce := cilium.L2Announcement{Name: "lan", Services: cilium.AllServices()}
	forbids := cilium.Install{Version: version, Features: cilium.Features{L2Announcements: new(false)}}
	require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, forbids, announce), "cilium.Install sets false, but cilium.L2Announcement lan needs true")

	external := corbel.External{Block: cilium.Install{Version: version}, ManagedBy: "Flux"}
	assert.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, external, announce), "have Flux set it")
}

func TestNativeRoutingCountsTenantsPods(t *testing.T) {
	tenant := cilium.Tenant{Name: "a", Pods: cilium.Addresses{Ranges: ranges("10.68.0.0/20")}}
	c := withPods("10.64.0.0/14")
	assert.Equal(t, []string{"Routing.IPv4Range"}, blocktest.Fields(t, c, cilium.Install{Version: version, Routing: cilium.Native{}}, tenant))
	assert.Len(t, blocktest.Render(t, c, cilium.Install{Version: version, Routing: cilium.Native{IPv4Range: prefix("10.64.0.0/12")}}, tenant).Releases, 1)
}

package mcs_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/mcs-api/config/crd"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh/mcs"
	"github.com/corbel-sdk/corbel/need"
)

func at(addresses ...string) []mcs.Cluster {
	east := mcs.Cluster{Name: "east"}
	for _, address := range addresses {
		east.Endpoints = append(east.Endpoints, mcs.Endpoint{Address: netip.MustParseAddr(address)})
	}
	return []mcs.Cluster{east}
}

func cart(change func(*mcs.Import)) mcs.Import {
	i := mcs.Import{Name: "cart", Namespace: "shop", Ports: []mcs.Port{{Number: 80}}, Clusters: at("10.0.0.1")}
	change(&i)
	return i
}

func TestMistakes(t *testing.T) {
	ip := netip.MustParseAddr
	for _, c := range []struct {
		block corbel.Block
		want  []string
	}{
		{mcs.CRDs{}, []string{"Version"}},
		{mcs.CRDs{Version: "0.3.0"}, []string{"Version"}},
		{mcs.Export{Name: "a.b", Labels: map[string]string{"a b": ""}}, []string{"Name", "Namespace", "Labels[a b]"}},
		{mcs.CoreDNS{Zone: "a {\n}", Image: "coredns:v1.11.3", Container: "A"}, []string{"Zone", "Image", "Container"}},
		{mcs.CoreDNS{Zone: "cluster.local"}, []string{"Zone"}},
		{mcs.Import{}, []string{"Name", "Namespace", "Ports", "Clusters"}},
		{cart(func(i *mcs.Import) { i.Ports = []mcs.Port{{Name: "a", Number: 80}, {Number: 80}} }), []string{"Ports[1].Name", "Ports[1]"}},
		{cart(func(i *mcs.Import) { i.Headless, i.Ports[0].Target, i.IPs = true, 81, []netip.Addr{ip("10.96.0.9")} }), []string{"Ports[0].Target", "IPs[0]"}},
		{cart(func(i *mcs.Import) { i.IPs = []netip.Addr{ip("fd00::1"), ip("fd00::2")} }), []string{"IPs[1]", "Clusters[0].Endpoints[0].Address"}},
		{cart(func(i *mcs.Import) { i.Clusters = append(at("127.0.0.1"), at()...) }), []string{"Clusters[0].Endpoints[0].Address", "Clusters[1].Name", "Clusters[1].Endpoints"}},
	} {
		assert.ElementsMatch(t, c.want, blocktest.Fields(t, corbel.Cluster{}, c.block), "%+v", c.block)
	}
	problems := blocktest.Problems(t, corbel.Cluster{Provided: []corbel.Need{need.MCSController{}}}, cart(func(*mcs.Import) {}))
	assert.ErrorContains(t, problems, "use an Export in the other clusters")
}

func TestTheCRDsHaveOneOwner(t *testing.T) {
	crds := func(c corbel.Cluster, blocks ...corbel.Block) (versions []string) {
		for _, object := range blocktest.Render(t, c, blocks...).Objects {
			if object.GetKind() == "CustomResourceDefinition" {
				versions = append(versions, object.GetLabels()[crd.ReleaseVersionLabel])
			}
		}
		return versions
	}
	assert.Equal(t, []string{"v0.5.2", "v0.5.2"}, crds(corbel.Cluster{}, mcs.CoreDNS{}, mcs.CRDs{Version: "0.5.2"}))
	assert.Empty(t, crds(corbel.Cluster{}, mcs.CoreDNS{}, mcs.CRDs{Version: "0.6.0", Source: corbel.Dir("crds")}))
	assert.Empty(t, crds(corbel.Cluster{Provided: []corbel.Need{need.MCSAPI{}}}, mcs.CoreDNS{}))
	assert.Empty(t, crds(corbel.Cluster{Namespace: "shop"}, mcs.Export{Name: "web", Namespace: "shop"}, cart(func(*mcs.Import) {})))
}

func TestSlicesAreOfOneFamilyAndWithinTheLimit(t *testing.T) {
	i := cart(func(i *mcs.Import) { i.Clusters = at("fd00::1") })
	for address, n := netip.MustParseAddr("10.0.0.1"), 0; n < 1001; address, n = address.Next(), n+1 {
		i.Clusters[0].Endpoints = append(i.Clusters[0].Endpoints, mcs.Endpoint{Address: address})
	}
	slices, err := i.EndpointSlices()
	require.NoError(t, err)
	sizes := map[string]int{}
	for _, slice := range slices {
		sizes[slice.Name+" "+string(slice.AddressType)] = len(slice.Endpoints)
	}
	assert.Equal(t, map[string]int{"cart.east.ipv4-0 IPv4": 1000, "cart.east.ipv4-1 IPv4": 1, "cart.east.ipv6-0 IPv6": 1}, sizes)
}

func TestAmendmentsOfOneFieldMustAgree(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{Mirror: corbel.Mirror{Registry: "r.example.com"}},
		mcs.CoreDNS{Image: "registry.k8s.io/coredns/coredns:v1.13.1"}, mcs.CoreDNS{Zone: "fleet.local"})
	require.Len(t, b.Amendments, 3)
	assert.Equal(t, "r.example.com/registry.k8s.io/coredns/coredns:v1.13.1", b.Amendments[2].MinimumImage.Image)
	require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, mcs.CoreDNS{Image: "a"}, mcs.CoreDNS{Image: "b"}), "make the two agree")
	assert.Empty(t, blocktest.Render(t, corbel.Cluster{}, corbel.External{Block: mcs.CoreDNS{}}).Amendments)
}

package istio_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestEachMistakeIsNamedByItsField(t *testing.T) {
	all, anyone, api := corbel.All(), []istio.Caller{istio.Anyone{}}, []istio.Destination{{Host: "api"}}
	for _, c := range []struct {
		block corbel.Block
		want  []string
	}{
		{istio.Enrol{Namespace: "a", Mode: istio.AmbientMode, Revision: "next"}, []string{"Revision"}},
		{istio.Waypoint{Name: "none", Namespace: "a", For: istio.ForPods, Ingress: true}, []string{"Name", "Ingress"}},
		{istio.PeerAuthentication{Name: "a", Namespace: "a", Pods: all, Mode: "strict", Ports: map[int32]istio.MutualTLS{80: istio.Disabled}}, []string{"Mode", "Ports"}},
		{istio.AuthorizationPolicy{Name: "a", Namespace: "a", Action: istio.Deny}, []string{"Pods", "Rules"}},
		{
			istio.AuthorizationPolicy{Name: "a", Namespace: "a", Pods: all, Action: istio.Deny, Rules: []istio.Rule{
				{From: anyone, Methods: []string{"GET"}},
				{From: []istio.Caller{istio.Principal("spiffe://a/ns/a/sa/a"), nil}, Except: anyone},
				{Ports: []int32{80}, Paths: []string{"a", "/a/*/b"}, When: []istio.Condition{{Key: "headers"}}},
			}},
			[]string{
				"Rules[0].Ports", "Rules[1].From[0]", "Rules[1].From[1]", "Rules[1].Except[0]",
				"Rules[2].From", "Rules[2].Paths[0]", "Rules[2].Paths[1]", "Rules[2].When[0].Key", "Rules[2].When[0].Values",
			},
		},
		{istio.JWT{Name: "a", Namespace: "a", Pods: all, Issuers: []istio.Issuer{{Keys: "keys"}}}, []string{"Issuers[0].Name", "Issuers[0].Keys", "Ports"}},
		{
			istio.VirtualService{Name: "a", Namespace: "a", Hosts: []string{"api", "api"}, Routes: []istio.Route{{To: append(api, api...)}, {To: api, Timeout: -time.Second}}},
			[]string{"Hosts[1]", "Routes[0].To", "Routes[1]", "Routes[1].Timeout"},
		},
		{
			istio.DestinationRule{
				Name: "a", Namespace: "a", Host: "api", Subsets: istio.Versions("v1", "v1"), Balance: istio.Hash{Header: "a", Cookie: "b"},
				Locality: &istio.Locality{Distribute: map[string]map[string]int{"eu": {"us": 90}}},
				Limits:   istio.Limits{Retries: 1}, RetryBudget: &istio.RetryBudget{}, TLS: &istio.ClientTLS{Mode: istio.ClientCertificate},
			},
			[]string{"Subsets[1].Name", "Balance", "Locality.Distribute[eu]", "Limits.Retries", "TLS.Secret"},
		},
		{istio.ServiceEntry{Name: "a", Namespace: "a"}, []string{"Hosts", "Ports"}},
		{istio.EgressGateway{Name: "a", Namespace: "a", Hosts: []string{"*.example.com"}}, []string{"Hosts[0]"}},
		{istio.LocalRateLimit{Name: "a", Namespace: "a", Pods: all, Requests: 9, Burst: 1, Per: time.Millisecond}, []string{"Burst", "Per"}},
		{istio.Membership{Mesh: "a", Network: "a", Mode: istio.AmbientMode, Primary: "b", Peers: []istio.Peer{{Name: "test", Network: "a"}}}, []string{"Peers[0].Name", "Primary"}},
	} {
		t.Run(fmt.Sprintf("%T", c.block), func(t *testing.T) {
			assert.ElementsMatch(t, c.want, blocktest.Fields(t, chainable, istio.Ambient{Version: version}, c.block))
		})
	}
}

func TestMistakesInRevisions(t *testing.T) {
	assert.ElementsMatch(t, []string{"Tags[0]", "Others[0].Name", "Others[1].Namespaces[0]"}, blocktest.Fields(t, chainable, istio.Sidecars{
		Version: version, Revision: "1-31-0", Tags: []string{"default"}, Namespaces: []string{"shop"},
		Others: []istio.Revision{{Version: version}, {Version: "1.31.1", Namespaces: []string{"shop"}}},
	}))
}

func TestMistakesInAMultiCluster(t *testing.T) {
	east := corbel.Cluster{Name: "east"}
	_, err := istio.MultiCluster{
		Install: istio.Sidecars{Trust: mesh.Trust{Issuer: mesh.ExistingSecret{}}},
		Members: []istio.Member{{Cluster: east}, {Cluster: east, Primary: "north"}},
	}.Clusters()
	for _, field := range []string{"ID", "Install.Trust", "Members[0].Trust", "Members[1].Cluster.Name", "Members[1].Primary"} {
		assert.ErrorContains(t, err, field+": ")
	}
}

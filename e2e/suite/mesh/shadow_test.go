//go:build e2e

package mesh_test

import (
	"net/netip"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/mesh"
)

// The server is on the other cluster's node, so it is none of this one's pods.
func TestShadowService(t *testing.T) {
	client, outside := corbel.Workload{Namespace: "shop", Name: "client"}, corbel.Workload{Namespace: "legacy", Name: "server"}
	server := shop.Idle(outside)
	server.Spec.Template.Spec.HostNetwork = true
	server.Spec.Template.Spec.Containers[0].Command = []string{"sh", "-c", "echo from outside >/tmp/index.html && exec httpd -f -h /tmp -p 18080"}
	owned := func(s *site, blocks ...corbel.Block) corbel.Cluster {
		cluster := s.cluster
		cluster.Owner, cluster.Blocks = "shadow", blocks
		return cluster
	}

	testenv.Test(t, features.New("shadow").
		Setup(step(func(t *testing.T) {
			t.Helper()
			e2e.Apply(owned(west, corbel.Objects{server}), deploy.Options{})(t.Context(), t, west.config)
			shadow := mesh.ShadowService{
				Name: "legacy", Namespace: "shop", Ports: []mesh.ShadowPort{{Name: "http", Number: 80, Target: 18080}},
				Addresses: []netip.Addr{netip.MustParseAddr(west.pod(t, outside.Namespace, outside.Name).Status.HostIP)},
			}
			e2e.Apply(owned(east, shadow, corbel.Objects{shop.Idle(client)}), deploy.Options{})(t.Context(), t, east.config)
		})).
		Assess("its name leads to the server", e2e.HTTP(client, e2e.Request{URL: "http://legacy/"}, e2e.Response{BodyContains: "from outside"})).
		Feature())
}

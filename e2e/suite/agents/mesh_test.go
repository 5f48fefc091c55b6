//go:build e2e && agents

package agents_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/e2e/suite/internal/proxies"
	"github.com/corbel-sdk/corbel/mesh"
)

func TestMeshes(t *testing.T) {
	root, err := mesh.NewRoot("root", 0)
	require.NoError(t, err)
	for _, m := range []proxies.Mesh{proxies.Ztunnel(), proxies.Waypoint(), proxies.Sidecars(), proxies.Linkerd(root.Trust())} {
		t.Run(m.Name, func(t *testing.T) { onKind(t, m.Cluster(), m.Feature()) })
	}
}

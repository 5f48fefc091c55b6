//go:build e2e

package proxies

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/mesh"
)

// The proxies' suite does not run in CI. This is as much of it as needs no cluster.
func TestExplainExpectsWhatTheSuiteDoes(t *testing.T) {
	root, err := mesh.NewRoot("root", 0)
	require.NoError(t, err)
	for _, m := range []Mesh{Ztunnel(), Waypoint(), Sidecars(), Linkerd(root.Trust())} {
		t.Run(m.Name, func(t *testing.T) {
			passes := func(cluster corbel.Cluster, from mesh.Workload, path string) bool {
				verdict, err := explain.Reach(blocktest.Render(t, cluster), explain.Call{From: named(from), To: named(api), Port: port, Method: "GET", Path: path})
				require.NoError(t, err)
				require.NotNil(t, verdict.Allowed, verdict.Lacks)
				return *verdict.Allowed
			}
			open, closed := m.Cluster(), m.Cluster(m.flows())
			assert.Empty(t, ruletest.Broken(t, open))
			assert.Empty(t, ruletest.Broken(t, closed))
			assert.Equal(t, m.Refusal == 0, len(ruletest.Broken(t, m.Cluster(byHeader()))) > 0, "a route needs a proxy that reads HTTP")

			assert.True(t, passes(open, web, "/admin"))
			assert.True(t, passes(open, stranger, "/admin"))
			assert.True(t, passes(closed, web, "/v1/name"))
			assert.False(t, passes(closed, stranger, "/v1/name"))
			assert.Equal(t, m.Refusal == 0, passes(closed, web, "/admin"))
		})
	}
}

package istio_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestTheMeshTurnsStrictAfterWhatNeedsIt(t *testing.T) {
	b := blocktest.Render(t, chainable, istio.Sidecars{Version: version, Namespace: "mesh", Config: istio.Config{MutualTLS: istio.Strict}},
		istio.PeerAuthentication{Name: "legacy", Namespace: "shop", Pods: corbel.All(), Mode: istio.Permissive})
	require.Len(t, b.Restrictions, 1)
	assert.Equal(t, "PeerAuthentication mesh/default", b.Restrictions[0].String())

	var items []order.Item
	for _, r := range b.Releases {
		items = append(items, order.Item{Ref: r.Ref(), Release: &r, Groups: []corbel.Ref{corbel.BlockRef(r.Origin.Blocks[0])}})
	}
	at := map[string]order.Node{}
	for _, o := range b.Objects {
		if o.GetKind() == "PeerAuthentication" {
			at[o.GetName()] = order.Node(len(items))
			items = append(items, order.Item{Ref: o.Ref(), Objects: []*unstructured.Unstructured{o.Unstructured}, Groups: []corbel.Ref{corbel.BlockRef(o.Origin.Blocks[0])}})
		}
	}
	inferred, err := order.Infer(items, b, func(schema.GroupKind) bool { return true })
	require.NoError(t, err)
	assert.Greater(t, inferred.Rank(at["default"]), inferred.Rank(at["legacy"]))
}

func TestAmbientCannotDisableMutualTLS(t *testing.T) {
	assert.Equal(t, []string{"Config.MutualTLS"}, blocktest.Fields(t, chainable, istio.Ambient{Version: version, Config: istio.Config{MutualTLS: istio.Disabled}}))
}

func TestCallerOf(t *testing.T) {
	assert.Equal(t, istio.ServiceAccount{Namespace: "edge", Name: "public-istio"}, istio.CallerOf(istio.GatewayPods(gateway.Gateway{Namespace: "edge", Name: "public"})))
	assert.Equal(t, "shared", istio.CallerOf(mesh.Workload{Namespace: "shop", Name: "web", ServiceAccount: "shared"}).Name)
}

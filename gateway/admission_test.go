package gateway_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/blocktest"
)

func TestListenersAdmitOnlyTheRoutesThatFit(t *testing.T) {
	g := public(gateway.HTTP("*.example.com").Named("com"), gateway.HTTP("shop.example.org").Named("org").Admit((*gateway.SameNamespace)(nil)))
	toOrg, toOther := route("shop"), route("shop")
	toOrg.Parents[0].Listener, toOther.Parents[0].Name = "org", "private"
	for name, test := range map[string]struct {
		routes []corbel.Block
		want   [2]string
	}{
		"no route":        {},
		"own namespace":   {routes: []corbel.Block{route("edge")}},
		"another Gateway": {routes: []corbel.Block{toOther}},
		"any host":        {[]corbel.Block{route("shop")}, [2]string{"edge shop", "edge shop"}},
		"by listener":     {[]corbel.Block{toOrg}, [2]string{"", "edge shop"}},
		"by host": {
			[]corbel.Block{route("shop", "*.example.org"), route("blog", "a.b.example.com"), route("wiki", "wiki.example.com")},
			[2]string{"blog edge wiki", "edge shop"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			object, err := corbel.Get[*gatewayv1.Gateway](blocktest.Render(t, offering(), append(test.routes, g)...), "edge/public")
			require.NoError(t, err)
			var admitted [2]string
			for i, listener := range object.Spec.Listeners {
				if listener.AllowedRoutes != nil {
					admitted[i] = strings.Join(listener.AllowedRoutes.Namespaces.Selector.MatchExpressions[0].Values, " ")
				}
			}
			assert.Equal(t, test.want, admitted)
		})
	}
}

func TestStatedAdmissionIsNeverWidened(t *testing.T) {
	for _, admission := range []gateway.Admission{gateway.AllNamespaces{}, gateway.Namespaces{"shop"}, gateway.NamespaceSelector(corbel.Label("team", "a"))} {
		for _, d := range blocktest.Render(t, offering(), public(gateway.HTTP("").Admit(admission)), route("shop")).Derivations {
			assert.Equal(t, "Namespace", d.Of.Kind)
		}
	}
	for _, admission := range []gateway.Admission{gateway.SameNamespace{}, gateway.Namespaces{"blog"}} {
		require.ErrorContains(t, blocktest.Problems(t, offering(), public(gateway.HTTP("").Admit(admission)), route("shop")),
			"gateway.Gateway edge/public: Listeners[0].Routes: Forbidden: keeps out namespace shop, from which gateway.HTTPRoute shop/web attaches")
	}
}

func TestRouteThatFitsNoListener(t *testing.T) {
	assert.ErrorContains(t, blocktest.Problems(t, offering(), public(gateway.HTTP("*.example.com")), route("shop", "example.com")),
		`gateway.HTTPRoute shop/web: Hosts: Invalid value: "example.com": Gateway edge/public listens only for *.example.com`)
}

func TestExternalGatewayMustAdmitTheRoute(t *testing.T) {
	external := func(l gateway.Listener) corbel.Block {
		return corbel.External{Block: public(l), ManagedBy: "the platform"}
	}
	require.ErrorContains(t, blocktest.Problems(t, offering(), external(gateway.HTTP("")), route("shop")), "have the platform set it")
	assert.Len(t, blocktest.Render(t, offering(), external(gateway.HTTP("").Admit(gateway.AllNamespaces{})), route("shop")).Existing.Objects, 1)
}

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
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/need"
)

func offering(classes ...string) corbel.Cluster {
	c := corbel.Cluster{Provided: []corbel.Need{need.GatewayAPI{Version: "1.6.3"}}}
	for _, name := range classes {
		c.Provided = append(c.Provided, need.GatewayClass{Name: name})
	}
	return c
}

func public(listeners ...gateway.Listener) gateway.Gateway {
	return gateway.Gateway{Name: "public", Namespace: "edge", Class: "envoy", Listeners: listeners}
}

func TestGatewayAlone(t *testing.T) {
	object, err := public(gateway.HTTP(""), gateway.HTTPS("*.example.com", gateway.Secret("a"), gateway.Secret("b").In("certs")).Named("web")).Object()
	require.NoError(t, err)
	assert.Equal(t, "gateway.networking.k8s.io/v1, Kind=Gateway", object.GroupVersionKind().String())
	assert.JSONEq(t, `{"gatewayClassName":"envoy","listeners":[
		{"name":"http","port":80,"protocol":"HTTP"},
		{"name":"web","port":443,"protocol":"HTTPS","hostname":"*.example.com",
		 "tls":{"mode":"Terminate","certificateRefs":[{"name":"a"},{"name":"b","namespace":"certs"}]}}]}`, tree.Format(object.Spec))

	_, err = gateway.Gateway{Name: "a", Namespace: "a", Listeners: []gateway.Listener{gateway.HTTP("")}}.Object()
	assert.ErrorContains(t, err, "Class: Required value")
}

func TestGatewayValidation(t *testing.T) {
	plain, cert := gateway.HTTP(""), gateway.Secret("a")
	for fields, g := range map[string]gateway.Gateway{
		"Name Namespace Class Listeners": {Class: "A"},
		"Listeners[0].Protocol":          public(gateway.Listener{Protocol: "SCTP"}),
		"Listeners[1].Protocol":          public(plain, gateway.Listener{Name: "b", Protocol: "HTTP", Port: 81, Certificates: []gateway.SecretRef{cert}}),
		"Listeners[0].Certificates":      public(gateway.HTTPS("")),
		"Listeners[0].Certificates[0].Name Listeners[0].Certificates[0].Namespace": public(gateway.HTTPS("", gateway.Secret("").In("A"))),
		"Listeners[0].Name Listeners[0].Port Listeners[0].Host":                    public(gateway.Listener{Name: "A", Protocol: "HTTP", Port: 65536, Host: "10.0.0.1"}),
		"Listeners[1].Name":      public(plain, gateway.HTTP("a.example.com")),
		"Listeners[1].Host":      public(plain, plain.Named("b")),
		"Listeners[1].Port":      public(gateway.HTTPS("", cert), gateway.Listener{Protocol: "HTTP", Port: 443}),
		"Listeners[0].Routes":    public(plain.Admit(gateway.NamespaceSelector{})),
		"Listeners[0].Routes[0]": public(plain.Admit(gateway.Namespaces{"A"})),
	} {
		assert.Equal(t, strings.Fields(fields), blocktest.Fields(t, offering(), g))
	}
}

func TestClassIsDerivedOnlyIfThereIsExactlyOne(t *testing.T) {
	g := public(gateway.HTTP(""))
	classOf := func(c corbel.Cluster) gatewayv1.ObjectName {
		object, err := corbel.Get[*gatewayv1.Gateway](blocktest.Render(t, c, g), "edge/public")
		require.NoError(t, err)
		return object.Spec.GatewayClassName
	}
	assert.EqualValues(t, "envoy", classOf(offering("a", "b")), "a class that is named may be managed elsewhere")

	g.Class = ""
	assert.EqualValues(t, "a", classOf(offering("a", "a")))
	assert.Equal(t, []string{"Class"}, blocktest.Fields(t, offering("a", "b"), g))
	assert.Equal(t, []string{"Class"}, blocktest.Fields(t, offering(""), g))
	assert.ErrorContains(t, blocktest.Problems(t, offering(), g), "needs a GatewayClass")
}

func TestObjectsNeedTheAPI(t *testing.T) {
	for _, block := range []corbel.Block{public(gateway.HTTP("")), route("shop")} {
		require.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, block), "needs Gateway API 1.2")
	}
	assert.Equal(t, []string{"Version"}, blocktest.Fields(t, corbel.Cluster{}, gateway.CRDs{}))
}

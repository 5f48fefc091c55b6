package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/internal/golden"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestItIsSoundAndALaterCutIsFound(t *testing.T) {
	assert.Empty(t, ruletest.Broken(t, cluster()))
	assert.Equal(t, []string{"mesh/flow-cut"}, ruletest.Broken(t, cluster(), istio.AuthorizationPolicy{
		Name: "freeze", Namespace: "shop", Pods: corbel.Label("app", "db"), Action: istio.Deny, Rules: []istio.Rule{{From: []istio.Caller{istio.Namespace("shop")}}},
	}))
}

func TestWhatItExplains(t *testing.T) {
	for name, args := range map[string]string{
		"call": "shop/web shop/api:8080 -X DELETE --path /v1/cart", "matrix": "", "graph": "-o mermaid",
	} {
		var out strings.Builder
		app := cli.App{Clusters: []corbel.Cluster{cluster()}, Stdout: &out, Stderr: &out}
		require.Zero(t, app.Run(t.Context(), strings.Fields("explain reach "+args)...), out.String())
		golden.Match(t, "testdata/"+name+".golden", out.String())
	}
}

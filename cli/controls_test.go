package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const unruly = "x\x1b[2J\a\r\x7f\u009b\u0085\u202e\u2066\u2028 ##[group]\n::stop-commands::y"

func assertTame(t *testing.T, text string) {
	t.Helper()
	assert.False(t, strings.ContainsAny(text, "\x1b\a\r\x7f\u009b\u0085\u202e\u2066\u2028"), "%q", text)
	assert.NotContains(t, text, "##[")
	assert.NotRegexp(t, `(?m)^\s*::stop`, text)
}

func TestNoCommandPrintsAControlCharacter(t *testing.T) {
	documents := strings.ReplaceAll(`{apiVersion: corbel.dev/v1, kind: Bundle, facts: {name: ODD}, derivations: [{of: ConfigMap shop/a, path: a, value: ODD, why: ODD}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: ODD, namespace: shop, annotations: {corbel.dev/ignore: ODD}}, ODD: 1}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: ODD, namespace: shop}, spec: {template: {spec: {containers: [{name: a, ports: [{containerPort: 80}]}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {template: {spec: {containers: [{name: a, ports: [{containerPort: 80}]}]}}}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: ODD, namespace: shop}, spec: {podSelector: {}}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: a, namespace: shop}, spec: {gatewayClassName: ODD, listeners: [{name: ODD, port: 80, protocol: HTTP}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: ODD, namespace: shop}, spec: {parentRefs: [{name: a}], rules: [{backendRefs: [{name: ODD, port: 80}]}]}}
`, "ODD", strconv.QuoteToASCII(unruly))
	dir := folderWith(t, map[string]string{unruly + ".yaml": documents})
	broken := folderWith(t, map[string]string{"a.yaml": mistyped, unruly + ".yaml": "apiVersion: v1\nkind: ["})
	odd := cli.App{Rules: []check.Rule{{ID: unruly, Doc: unruly}, {ID: "acme/rash", Doc: unruly, Run: func(*check.Pass) { panic(errors.New(unruly)) }}}}
	t.Setenv("KUBECONFIG", filepath.Join(dir, "none"))

	try := func(app cli.App, forms string, args ...string) {
		for form := range strings.SplitSeq(forms, " ") {
			t.Run(fmt.Sprint(args[0], " ", form), func(t *testing.T) {
				args := args
				if form != "" {
					args = append(args, "-o", form)
				}
				got := runApp(t, app, "", args...)
				assert.Regexp(t, `x1[bB]|#27;`, got.stdout+got.stderr, "the text is there, spelled out")
				assertTame(t, got.stdout+got.stderr)
				if form == "json" || form == "sarif" {
					var decoded any
					require.NoError(t, json.Unmarshal([]byte(got.stdout), &decoded), got.stderr)
					tree.Walk(decoded, func(steps []string, value any) { assertTame(t, strings.Join(steps, " ")+"\n"+tree.As[string](value)) })
				}
			})
		}
	}
	try(cli.App{}, "text json sarif github", "check", dir)
	try(cli.App{}, "text json sarif github", "check", broken)
	try(odd, "text json sarif github", "check", dir)
	try(cli.App{}, "text json", "why", dir)
	try(cli.App{}, "text json mermaid dot", "graph", dir)
	try(cli.App{}, "text json", "explain", "request", "http://a.example.com/", "-f", dir)
	try(cli.App{}, "text json", "explain", "reach", "shop/web", "shop/web:80", "-f", dir)
	try(cli.App{}, "text json mermaid", "explain", "reach", "-f", dir)
	try(odd, "", "rules")
	try(odd, "", "rules", "acme/rash")
	try(cli.App{Clusters: []corbel.Cluster{{Name: unruly}, {Name: "b"}}}, "", "render")
	for _, args := range [][]string{
		{unruly}, {"check", "--" + unruly}, {"check", dir, "--cluster", unruly}, {"check", dir, "--baseline", unruly}, {"check", "--live", "--kubeconfig", unruly},
		{"render", broken}, {"vendor", broken}, {"plan", broken}, {"apply", broken}, {"status", broken}, {"delete", broken},
	} {
		try(cli.App{}, "", args...)
	}
}

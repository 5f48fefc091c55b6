package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

func TestExplainReach(t *testing.T) {
	reach := func(line string) outcome {
		return run(t, strings.Fields("explain reach -f ../explain/testdata/closed.yaml "+line)...)
	}
	var verdict struct {
		Allowed *bool
		Steps   []struct{ Layer, Policy, Verdict string }
	}
	require.NoError(t, json.Unmarshal([]byte(reach("shop/web shop/db:5432 -o json").stdout), &verdict))
	assert.Equal(t, new(false), verdict.Allowed)
	assert.Contains(t, verdict.Steps, struct{ Layer, Policy, Verdict string }{"NetworkPolicy", "shop/default-deny", "deny"})

	for line, want := range map[string]outcome{
		"outside shop/db:53/udp":               {stdout: "outside to shop/db on UDP 53"},
		"shop/web example.com:443":             {stdout: "Allowed"},
		"shop/web shop/db:5432 --expect deny":  {stdout: "Denied"},
		"shop/web shop/db:5432 --expect allow": {status: 1, stdout: "Denied", stderr: "the verdict is deny"},
		"--expect deny":                        {status: 2, stderr: "--expect is for one call"},
		"shop/web shop/db":                     {status: 2, stderr: "has no port"},
		"shop/web":                             {status: 2, stderr: "name a caller and a callee"},
		"shop/web shop/db:5432 -o mermaid":     {status: 2, stderr: "leave out the caller"},
		"-n other":                             {status: 2, stderr: "no workload is there"},
	} {
		got := reach(line)
		assert.Equal(t, want.status, got.status, line)
		assert.Contains(t, got.stdout, want.stdout, line)
		assert.Contains(t, got.stderr, want.stderr, line)
	}
}

func TestAPeerIsAnotherCluster(t *testing.T) {
	const fixture = "../check/mesh/testdata/trust-root/"
	assert.NotContains(t, run(t, "check", fixture+"bad").stdout, "mesh/trust-root")
	assert.Contains(t, run(t, "check", fixture+"bad", "--peer", fixture+"peer").stdout, "mesh/trust-root")
}

func TestRenderWritesAKeyOnlyOnRequest(t *testing.T) {
	root, err := mesh.NewRoot("root", 0)
	require.NoError(t, err)
	app := cli.App{Clusters: []corbel.Cluster{{Name: "a", Blocks: []corbel.Block{istio.Sidecars{Version: "1.31.0", Trust: root.Trust()}}}}}
	refused := runApp(t, app, "", "render")
	assert.Empty(t, refused.stdout)
	assert.Contains(t, refused.stderr, "Secret istio-system/cacerts holds a private key")
	assert.Contains(t, runApp(t, app, "", "render", "--with-keys").stdout, "ca-key.pem")
}

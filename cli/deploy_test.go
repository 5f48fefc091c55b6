package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/golden"
)

// TestTheLifeOfABundle keeps a transcript of the commands that talk to a cluster.
func TestTheLifeOfABundle(t *testing.T) {
	server := apiserver.New(t)
	const first = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {colour: red, file: "one\ntwo\nthree\n"}}
---
{apiVersion: corbel.dev/v1, kind: Release, name: app, namespace: shop, chart: app, version: 1.0.0, source: {dir: ../deploy/testdata/app},
 values: {password: first-word, configs: {old: x}}}`
	second := strings.NewReplacer("colour: red", "size: large", "two", "2", "first-word", "second-word", "old: x", "new: x").Replace(first)
	const invalid = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}"

	vendor := filepath.Join(t.TempDir(), "vendor")
	require.Zero(t, runApp(t, cli.App{}, first, "vendor", "-", "--out", vendor).status)

	var transcript strings.Builder
	for _, step := range [][2]string{
		{"plan", first}, {"apply", first}, {"apply", first}, {"plan", second}, {"status", first}, {"apply", invalid}, {"delete", first},
		{"delete --no-wait --remove Namespace/shop", first},
	} {
		got := runApp(t, cli.App{}, step[1], append(strings.Fields(step[0]), "-", "--kubeconfig", server.Kubeconfig, "--vendor", vendor)...)
		fmt.Fprintf(&transcript, "$ corbel %s\n%sexit %d\n\n", step[0], got.stdout, got.status)
		if step[1] == invalid {
			assert.Contains(t, got.stderr, `did you mean "data"?`)
		}
	}
	golden.Match(t, "testdata/life.golden", transcript.String())
}

func TestPeerContext(t *testing.T) {
	here, east := apiserver.New(t), apiserver.New(t)
	const source = "{apiVersion: v1, kind: ConfigMap, metadata: {name: source, namespace: default}, data: {address: 192.0.2.7}}"
	const reader = `
{apiVersion: corbel.dev/v1, kind: Bundle,
 deferred: [{cluster: east, from: {of: ConfigMap default/source, path: data.address}, into: {of: ConfigMap default/copy, path: data.address}}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, namespace: default}}`
	both := api.NewConfig()
	for name, server := range map[string]*apiserver.Server{"here": here, "there": east} {
		one, err := clientcmd.LoadFromFile(server.Kubeconfig)
		require.NoError(t, err)
		current := one.Contexts[one.CurrentContext]
		both.Clusters[name], both.AuthInfos[name] = one.Clusters[current.Cluster], one.AuthInfos[current.AuthInfo]
		both.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*both, kubeconfig))

	for _, step := range []struct {
		input, command, says string
		status               int
	}{
		{reader, "apply --context here", "use --peer-context east=CONTEXT", 2},
		{reader, "apply --context here --peer-context there", "write CLUSTER=CONTEXT", 2},
		{reader, "apply --context here --peer-context east=nowhere", "--peer-context east=nowhere: read the kubeconfig", 2},
		{reader, "plan --context here --peer-context east=there", "pending: it waits for data.address of ConfigMap default/source in cluster east", 0},
		{reader, "apply --context here --peer-context east=there --no-wait", "in cluster east, but the object does not exist", 1},
		{source, "apply --context there", "1 created", 0},
		{reader, "apply --context here --peer-context east=there", "1 created", 0},
		{reader, "status --context here --peer-context east=there", "1 unchanged.", 0},
	} {
		got := runApp(t, cli.App{}, step.input, append(strings.Fields(step.command), "-", "--kubeconfig", kubeconfig)...)
		assert.Contains(t, got.stdout+got.stderr, step.says, step.command)
		assert.NotContains(t, got.stdout+got.stderr, "192.0.2.7", step.command)
		assert.Equal(t, step.status, got.status, step.command)
	}
}

package check_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
)

func TestNoRuleFiresOnAVariableAndTheRestIsStillJudged(t *testing.T) {
	dir, err := upstream.Dir(t.Context(), upstream.GatewayAPI, "config/crd/standard")
	require.NoError(t, err)
	crds, err := manifest.Read(dir)
	require.NoError(t, err)
	fields := func(more string) (found []string) {
		b, err := manifest.Reader{Stdin: strings.NewReader(more)}.Read("testdata/placeholders.yaml", "-")
		require.NoError(t, err)
		for _, f := range check.Run(b, check.Options{CRDs: crds.Objects}).AtLeast(check.Warning) {
			found = append(found, f.Rule+" "+string(f.At.Field))
		}
		return found
	}
	assert.Empty(t, fields(""))
	assert.Contains(t, fields(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: b, namespace: shop}, spec: {gatewayClassName: a,
	  listeners: [{name: a, port: 80, protocol: HTTP, hostname: "${HOST}", tls: {certificateRefs: [{name: a}]}}]}}`), "schema/cel spec.listeners")
}

func TestWhatNothingAppliesMayRelyOnAParentsPatch(t *testing.T) {
	const (
		crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.a.example}, spec: {group: a.example, names: {kind: Widget},
		  scope: Namespaced, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, required: [size]}}}}}]}}`
		sync = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {path: clusters/prod/live}}"
	)
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"live/sync.yaml": sync, "live/a.yaml": "{apiVersion: a.example/v1, kind: Widget, metadata: {name: live}, spec: {}}",
		"old/nested/a.yaml": "{apiVersion: a.example/v1, kind: Widget, metadata: {name: old}, spec: {}}",
	} {
		require.NoError(t, atomicfile.Write("clusters/prod/"+name, []byte(text), 0o644))
	}
	crds, err := manifest.Reader{Stdin: strings.NewReader(crd)}.Read("-")
	require.NoError(t, err)
	clusters, err := manifest.Reader{}.ReadClusters(".")
	require.NoError(t, err)
	var faulty []string
	for _, cluster := range clusters {
		for _, f := range check.Run(cluster.Bundle, check.Options{CRDs: crds.Objects}).Findings {
			faulty = append(faulty, f.At.Name)
		}
	}
	assert.Len(t, clusters, 2)
	assert.Equal(t, []string{"live"}, faulty)
}

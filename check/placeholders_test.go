package check_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/check"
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

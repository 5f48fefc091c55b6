package fleet_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/fleet"
	"github.com/corbel-sdk/corbel/manifest"
)

func TestWhatMutatesKustomizationsMayDefineTheirVariables(t *testing.T) {
	for more, want := range map[string]int{
		"": 1,
		"{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a}, webhooks: [{rules: [{apiGroups: [apps]}]}]}":                        1,
		"{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a}, webhooks: [{rules: [{apiGroups: [kustomize.toolkit.fluxcd.io]}]}]}": 0,
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: kustomize-mutating-webhook}}":                                                                  0,
	} {
		b, err := manifest.Reader{Stdin: strings.NewReader(more)}.Read("testdata/flux-substitution/bad", "-")
		require.NoError(t, err)
		assert.Len(t, check.Run(b, check.Options{NoBuiltIn: true, Rules: fleet.Rules()}).AtLeast(check.Error), want, more)
	}
}

package deploy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/artifact"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
	"github.com/corbel-sdk/corbel/mesh/linkerd"
)

// precedes reports whether a chain of edges leads from one step to another.
func precedes(t *testing.T, steps []deploy.Step, first, then string) bool {
	t.Helper()
	after := map[string][]corbel.Edge{}
	for _, step := range steps {
		after[step.Ref.String()] = step.After
	}
	require.Contains(t, after, first)
	require.Contains(t, after, then)
	seen := map[string]bool{}
	var visit func(string)
	visit = func(name string) {
		for _, edge := range after[name] {
			if earlier := edge.First.String(); !seen[earlier] {
				seen[earlier] = true
				visit(earlier)
			}
		}
	}
	visit(then)
	return seen[first]
}

func TestThePlatformsOrderWithItsRealCharts(t *testing.T) {
	bundle, err := prod.Cluster().Render()
	require.NoError(t, err)
	vendor := t.TempDir()
	_, err = artifact.Vendor(t.Context(), upstream.Store{}, vendor, bundle)
	require.NoError(t, err)
	const cilium, istiod, envoy = "Release kube-system/cilium", "Release istio-system/istiod", "Release envoy-gateway-system/envoy-gateway"

	withoutEdges := *bundle // as if it had been read from plain files
	withoutEdges.Edges = nil
	for name, bundle := range map[string]*corbel.Bundle{"as rendered": bundle, "by inference alone": &withoutEdges} {
		t.Run(name, func(t *testing.T) {
			steps, err := deploy.Order(t.Context(), bundle, deploy.Options{Vendor: vendor})
			require.NoError(t, err)
			for _, pair := range [][2]string{
				{"CustomResourceDefinition gateways.gateway.networking.k8s.io", cilium},
				{cilium, istiod}, {cilium, envoy}, {envoy, "GatewayClass envoy"},
				{"GatewayClass envoy", "Gateway edge/public"}, {"Gateway edge/public", "HTTPRoute shop/shop"},
			} {
				assert.True(t, precedes(t, steps, pair[0], pair[1]), "%s before %s", pair[0], pair[1])
			}
			assert.False(t, precedes(t, steps, istiod, envoy) || precedes(t, steps, envoy, istiod), "they run side by side")
			assert.False(t, precedes(t, steps, cilium, "DaemonSet kube-system/node-tuning-general"), "it is on the host's network")
		})
	}
}

func TestWebhooksComeAfterTheirBackendAndBeforeWhatTheyAdmit(t *testing.T) {
	f := newFixture(t)
	steps, err := deploy.Order(t.Context(), f.bundle(f.yaml(widgetCRD, widget, deployment("backend", ""),
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook},
  webhooks: [{clientConfig: {service: {namespace: NS}}, rules: [{apiGroups: [NS.example.com]}]}]}`)), deploy.Options{})
	require.NoError(t, err)
	assert.True(t, precedes(t, steps, "Deployment "+f.name+"/backend", "ValidatingWebhookConfiguration hook"))
	assert.True(t, precedes(t, steps, "ValidatingWebhookConfiguration hook", "Widget "+f.name+"/one"))
}

func TestACycleOfStatedEdgesIsAnError(t *testing.T) {
	const release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: x}, spec: {dependsOn: [{name: %s}]}}\n---\n"
	bundle, err := manifest.Reader{Stdin: strings.NewReader(fmt.Sprintf(release+release, "a", "b", "b", "a"))}.Read("-")
	require.NoError(t, err)
	_, err = deploy.Order(t.Context(), bundle, deploy.Options{})
	require.ErrorContains(t, err, "Release x/a cannot come before Release x/b")
}

func TestLinkerdsServersGoBeforeTheirNamespaceLeaves(t *testing.T) {
	f := newFixture(t)
	crd := f.yaml(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: servers.policy.linkerd.io},
  spec: {group: policy.linkerd.io, scope: Namespaced, names: {kind: Server, plural: servers},
    versions: [{name: v1beta3, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	f.apply(deploy.Options{}, crd, linkerd.Enrol{Namespace: f.name}, linkerd.Server{Name: "api", Namespace: f.name, Pods: corbel.All(), Port: 80})
	left := f.yaml(configMap("a", ""))
	require.ErrorContains(t, f.refused(deploy.Options{Prune: true}, crd, left), "--remove Server/"+f.name+"/api")
	result := f.apply(deploy.Options{Prune: true, Remove: f.ref("Server", "api")}, crd, left)
	assert.Equal(t, "Server", result.Changes[0].Ref.Kind)
}

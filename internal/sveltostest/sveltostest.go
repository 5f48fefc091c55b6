// Package sveltostest fills in event templates as Sveltos's event manager does.
package sveltostest

import (
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Fill runs a template for an object that matched on the cluster mgmt/mgmt.
func Fill(t *testing.T, text string, resource tree.Map) string {
	t.Helper()
	parsed, err := template.New("event").Option("missingkey=error").Parse(text)
	require.NoError(t, err, text)
	var filled strings.Builder
	cluster := tree.Map{"metadata": tree.Map{"name": "mgmt", "namespace": "mgmt"}}
	require.NoError(t, parsed.Execute(&filled, struct{ Resource, Cluster tree.Map }{resource, cluster}))
	return filled.String()
}

// Profiles returns the YAML of each profile that a bundle's triggers make for the bundle's own objects.
func Profiles(t *testing.T, b *corbel.Bundle) (profiles []string) {
	t.Helper()
	in := rule.NewInput(b, rule.Context{})
	for _, trigger := range b.Objects {
		if trigger.GetKind() != "EventTrigger" {
			continue
		}
		spec := trigger.Object["spec"]
		require.True(t, tree.As[bool](spec, "oneForEvent"))
		source, found := in.Object(corbel.Ref{Group: trigger.Ref().Group, Kind: "EventSource", Name: tree.As[string](spec, "eventSourceName")})
		require.True(t, found)
		policy := tree.As[tree.Map](spec, "policyRefs", "0")
		configMap, found := in.Object(corbel.Ref{Kind: "ConfigMap", Namespace: tree.As[string](policy, "namespace"), Name: tree.As[string](policy, "name")})
		require.True(t, found)
		selector, wanted := tree.As[tree.Map](source.Object, "spec", "resourceSelectors", "0"), labels.Set{}
		for _, filter := range tree.As[[]any](selector, "labelFilters") {
			wanted[tree.As[string](filter, "key")] = tree.As[string](filter, "value")
		}
		for _, object := range b.Objects {
			if object.GetKind() == selector["kind"] && wanted.AsSelector().Matches(labels.Set(object.GetLabels())) {
				profiles = append(profiles, Fill(t, tree.As[string](configMap.Object, "data", "objects.yaml"), object.Object))
			}
		}
	}
	return profiles
}

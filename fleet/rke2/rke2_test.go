package rke2_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/rke2"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestTheReaderFindsTheSameRelease(t *testing.T) {
	for _, source := range []corbel.Source{corbel.Repository("https://example.com"), corbel.OCI("oci://example.com/charts"), corbel.URL("https://example.com/podinfo-6.14.0.tgz")} {
		release := corbel.Release{Name: "web", Namespace: "shop", Chart: "podinfo", Version: "6.14.0", Source: source, Values: corbel.Values{"a": "no", "b": nil}}
		object, err := rke2.HelmChart{Release: release}.Object()
		require.NoError(t, err)
		text, err := yaml.Marshal(object)
		require.NoError(t, err)
		read := ruletest.Read(t, string(text)).Releases[0]
		read.Origin = corbel.Origin{}
		assert.Equal(t, release, read)
	}
}

func TestMistakes(t *testing.T) {
	local := corbel.Release{Name: "web", Namespace: "shop", Chart: "podinfo", Version: "6.14.0", Source: corbel.Dir("chart")}
	assert.ElementsMatch(t, []string{"Release.Source", "OnFailure"}, blocktest.Fields(t, corbel.Cluster{}, rke2.HelmChart{Release: local, OnFailure: "ignore"}))
	assert.ElementsMatch(t, []string{"Name", "Version", "Values", "ValuesFrom[0].Keys"}, blocktest.Fields(t, corbel.Cluster{},
		rke2.HelmChartConfig{Version: "1.x", Values: corbel.Values{"a": func() {}}, ValuesFrom: []rke2.ValuesSource{{Secret: "a"}}}))
}

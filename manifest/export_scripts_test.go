package manifest_test

import (
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"

	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
	"github.com/corbel-sdk/corbel/manifest"
)

// evaluate runs a script in the interpreter that both Argo CD and Sveltos embed, and returns a field of its result.
func evaluate(t *testing.T, script, object, field string) string {
	t.Helper()
	state := lua.NewState()
	defer state.Close()
	require.NoError(t, state.DoString("obj = "+object+"\n"+script))
	return state.GetField(state.Get(-1), field).String()
}

func TestAWaveWaitsUntilAnApplicationHasSyncedAndIsHealthy(t *testing.T) {
	script := documents(t, export(t, small(t), manifest.Argo{}), "")[""].Under("data", gitops.ApplicationHealthKey).Text("")
	for status, want := range map[string]string{
		`nil`: "Progressing",
		`{health = {status = "Healthy"}, sync = {status = "OutOfSync"}}`:                                         "Progressing",
		`{health = {status = "Healthy"}, sync = {status = "OutOfSync"}, operationState = {phase = "Succeeded"}}`: "Healthy",
		`{health = {status = "Healthy"}, sync = {status = "Synced"}}`:                                            "Healthy",
		`{health = {status = "Degraded"}, sync = {status = "Synced"}}`:                                           "Degraded",
	} {
		assert.Equal(t, want, evaluate(t, script, "{status = "+status+"}", "status"), status)
	}
}

func TestAProfileWaitsForItsOwnWorkloadsOnly(t *testing.T) {
	script := documents(t, export(t, small(t), manifest.Sveltos{}), "ClusterProfile")["prod.objects.shop.deployment"].Text("spec.validateHealths[0].script")
	for object, want := range map[string]string{
		`name = "other"}`: "true",
		`name = "web", generation = 1}, spec = {replicas = 2}`:                                                                                          "false",
		`name = "web", generation = 1}, spec = {replicas = 2}, status = {observedGeneration = 1, updatedReplicas = 2, availableReplicas = 1}`:           "false",
		`name = "web", generation = 2}, spec = {replicas = 2}, status = {observedGeneration = 1, updatedReplicas = 2, availableReplicas = 2}`:           "false",
		`name = "web", generation = 1}, spec = {replicas = 2}, status = {observedGeneration = 1, updatedReplicas = 2, availableReplicas = 2}`:           "true",
		`name = "web", generation = 1}, status = {observedGeneration = 1, desiredNumberScheduled = 3, updatedNumberScheduled = 3, numberAvailable = 3}`: "true",
	} {
		assert.Equal(t, want, evaluate(t, script+"return evaluate()", "{metadata = {"+object+"}", "healthy"), object)
	}
}

// Sveltos runs a chart's values through Go's templates twice.
func TestValuesSurviveSveltosTemplates(t *testing.T) {
	text := documents(t, export(t, small(t), manifest.Sveltos{}), "ClusterProfile")["prod.releases.operators.operator"].Text("spec.helmCharts[0].values")
	for range 2 {
		parsed, err := template.New("").Parse(text)
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, parsed.Execute(&out, nil))
		text = out.String()
	}
	values, err := yamldoc.Parse("values", []byte(text))
	require.NoError(t, err)
	assert.Equal(t, tree.Map(awkwardValues()), values[0].Value)
}

func TestSveltosSpreadsLargeObjectsOverConfigMaps(t *testing.T) {
	large := func(name string, size int) string {
		return configMap(name) + "data: {a: " + strings.Repeat("x", size) + "}\n---\n"
	}
	assert.Len(t, documents(t, export(t, mustParse(t, large("a", 600<<10)+large("b", 600<<10)+large("c", 1)), manifest.Sveltos{}), "ConfigMap"), 2)
	_, err := manifest.Export(mustParse(t, large("a", 1<<20)), manifest.Sveltos{})
	require.ErrorContains(t, err, "ConfigMap default/a: it is 1024 KiB as YAML")
}

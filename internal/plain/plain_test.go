package plain_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/gateway/traefik"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/plain"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/manifest"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

func inGoTypes() corbel.Values {
	return corbel.Values{
		"image": corbel.Values{"tag": "v3.7.1"}, "deployment": map[string]int{"replicas": 2},
		"additionalArguments": []string{"--ping"}, "ingressClass": corbel.Values{"enabeld": false},
	}
}

func service() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: tree.Map{
		"apiVersion": "v1", "kind": "Service", "metadata": map[string]string{"name": "web", "namespace": "traefik"},
		"spec": tree.Map{"ports": []tree.Map{{"port": 80}}},
	}}
}

// twins returns a bundle that was rendered with some content, and one that was given it afterwards.
func twins(t *testing.T) (rendered, edited *corbel.Bundle) {
	t.Helper()
	render := func() *corbel.Bundle {
		return blocktest.Render(t, corbel.Cluster{}, traefik.Install{Version: "41.3.0", ServiceType: "ClusterIP", Values: inGoTypes()}, corbel.Objects{service()})
	}
	rendered, edited = render(), render()
	for key, value := range inGoTypes() {
		edited.Releases[0].Values[key] = value
	}
	for i, object := range edited.Objects {
		if object.GetKind() == "Service" {
			edited.Objects[i].Unstructured = service()
		}
	}
	require.NotEqual(t, rendered.Objects, edited.Objects)
	return rendered, edited
}

func TestAnEditedBundleIsCheckedLikeARenderedOne(t *testing.T) {
	rendered, edited := twins(t)
	want := check.Run(rendered, check.Options{})
	require.Len(t, want.Findings, 1)
	assert.Contains(t, want.Findings[0].Message, "enabeld")
	assert.Equal(t, want, check.Run(edited, check.Options{}))
	assert.Equal(t, want, check.Run(edited, check.Options{Platform: &corbel.Bundle{}}))

	_, untouched := twins(t)
	assert.Equal(t, untouched, edited)
}

func TestAnEditedBundleIsExportedAndImportedLikeARenderedOne(t *testing.T) {
	rendered, edited := twins(t)
	var files [2][]manifest.File
	var programs [2]*importer.Program
	for i, b := range []*corbel.Bundle{rendered, edited} {
		folder, err := manifest.Export(b, manifest.Flux{Path: "prod"})
		require.NoError(t, err)
		files[i] = folder.Files
		programs[i], err = importer.Import(b, importer.Options{})
		require.NoError(t, err)
	}
	assert.Equal(t, files[0], files[1])
	assert.Equal(t, programs[0], programs[1])
}

func notJSON() tree.Map {
	circular := tree.Map{}
	circular["self"] = circular
	return tree.Map{"a channel": make(chan int), "infinity": math.Inf(1), "a circle": circular}
}

func TestWhatJSONCannotHoldIsRefusedByName(t *testing.T) {
	for name, value := range notJSON() {
		_, b := twins(t)
		b.Releases[0].Values["extra"] = value
		_, converting := plain.Bundle(b)
		_, exporting := manifest.Export(b, manifest.Flux{Path: "prod"})
		_, importing := importer.Import(b, importer.Options{})
		_, ordering := deploy.Order(t.Context(), b, deploy.Options{})
		for _, err := range []error{converting, exporting, importing, ordering} {
			require.ErrorContains(t, err, "Release traefik/traefik: extra: JSON cannot hold it: unsupported", name)
		}
	}
}

func TestTheCheckerNamesWhatJSONCannotHold(t *testing.T) {
	for name, value := range notJSON() {
		_, b := twins(t)
		b.Releases[0].Values["ingressClass"] = value
		for _, object := range b.Objects {
			if object.GetKind() == "Service" {
				object.Object["spec"] = value
			}
		}
		for _, options := range []check.Options{{}, {Platform: &corbel.Bundle{}}, {Previous: b}} {
			var found []string
			for _, finding := range check.Run(b, options).Findings {
				found = append(found, fmt.Sprint(finding.Rule, " ", finding.At.Kind, " ", finding.At.Field))
			}
			assert.ElementsMatch(t, []string{"schema/invalid-value Release ingressClass", "schema/invalid-value Service spec"}, found, name)
		}
	}
}

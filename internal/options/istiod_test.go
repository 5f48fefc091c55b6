//go:build upstream

package options

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/istiotest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestRealIstiodAcceptsEveryObject(t *testing.T) {
	istiod, judged := istiotest.NewValidator(t, apiserver.New(t)), 0

	objections, err := istiod.Objections(t.Context(), &unstructured.Unstructured{Object: tree.Map{
		"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": tree.Map{"name": "a", "namespace": "a"}, "spec": tree.Map{"hosts": []any{"a"}},
	}})
	require.NoError(t, err)
	require.Contains(t, fmt.Sprint(objections), "http, tcp or tls must be provided")

	eachRow(t, func(t *testing.T, _ row, b *corbel.Bundle) {
		t.Helper()
		for _, object := range b.Objects {
			if strings.HasSuffix(object.Ref().Group, ".istio.io") {
				objections, err := istiod.Objections(t.Context(), object.Unstructured)
				require.NoError(t, err)
				// It says this of every EnvoyFilter.
				objections = slices.DeleteFunc(objections, func(text string) bool {
					return strings.HasPrefix(text, "EnvoyFilter exposes internal implementation details")
				})
				assert.Empty(t, objections, "%s", object.Ref())
				judged++
			}
		}
	})
	t.Logf("%d objects", judged)
	assert.Greater(t, judged, 60)
}

package schema

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
)

func objectsIn(paths ...string) (objects []corbel.Object) {
	found, _ := new(files.Set).Find(paths, nil)
	for _, file := range found {
		for _, document := range file.Documents {
			if fields := tree.As[tree.Map](document.Value); fields["kind"] != nil {
				objects = append(objects, corbel.Object{Unstructured: &unstructured.Unstructured{Object: fields}})
			}
		}
	}
	return objects
}

// edited returns a copy with one field removed, repeated, added or replaced.
func edited(t *testing.T, random *rand.Rand, object corbel.Object) corbel.Object {
	t.Helper()
	content, err := tree.MapFrom(object.Object)
	require.NoError(t, err)
	var paths [][]string
	values := []any{
		nil, true, "", "A b", "*", "/", "1s", "10.0.0.0/8", strings.Repeat("a", 300),
		int64(0), int64(-1), int64(7), int64(65536), int64(1 << 31), int64(1 << 60), 0.5, tree.Map{}, []any{},
	}
	tree.Walk(content, func(steps []string, value any) {
		if steps[0] != "apiVersion" && steps[0] != "kind" {
			paths, values = append(paths, tree.Split(tree.Join(steps...))), append(values, value)
		}
	})
	path := paths[random.IntN(len(paths))]
	value, err := tree.From(values[random.IntN(len(values))])
	require.NoError(t, err)
	switch list, choice := tree.As[[]any](content, path...), random.IntN(4); {
	case choice == 0:
		delete(tree.As[tree.Map](content, path[:len(path)-1]...), path[len(path)-1])
	case choice == 1 && len(list) > 0:
		tree.Set(content, path, append(list, list[0]))
	case choice == 1:
		other := paths[random.IntN(len(paths))]
		tree.Set(content, tree.Child(path, other[len(other)-1]), value)
	default:
		tree.Set(content, path, value)
	}
	return corbel.Object{Unstructured: &unstructured.Unstructured{Object: content}}
}

// The screens may be unsure of a sound object, but must never pass one that the API server's libraries refuse.
func TestScreensPassOnlyWhatIsSound(t *testing.T) {
	paths := []string{"testdata"}
	for module, inside := range map[string][]string{
		upstream.GatewayAPI: {"config/crd/standard", "examples/standard", "tests/crd/invalid"},
		upstream.Istio:      {"manifests/charts/base/files/crd-all.gen.yaml", "samples/bookinfo/networking", "samples/bookinfo/platform/kube/bookinfo.yaml"},
		upstream.Cilium:     {"pkg/k8s/apis/cilium.io/client/crds", "examples/policies/l4"},
	} {
		for _, path := range inside {
			path, err := upstream.Dir(t.Context(), module, path)
			require.NoError(t, err)
			paths = append(paths, path)
		}
	}
	objects := objectsIn(paths...)
	definitions := definitionsOf(rule.NewInput(&corbel.Bundle{}, rule.Context{CRDs: objects}))
	passed := map[string]int{}
	for _, original := range objects {
		random := rand.New(rand.NewPCG(1, uint64(len(original.GetName())))) //nolint:gosec // The seed makes it repeatable.
		kind, edits := original.GroupVersionKind(), 20
		if kind.Group == "example.com" {
			edits = 3000
		} else if kind.Kind == "CustomResourceDefinition" || original.GetName() == "" {
			continue
		}
		for range edits {
			object := edited(t, random, original)
			before := tree.Format(object.Object)
			if goType := builtIn().AllKnownTypes()[kind]; fits(goType, object.Object) {
				passed[kind.Kind]++
				require.Empty(t, decoder{goType}.locate(nil, object.Object, func(whole any) any { return whole }), before)
			} else if d := definitions[kind.GroupKind()]; d != nil && d.served[kind.Version] != nil && d.served[kind.Version]().passes(object.Object) && validateMetadata(object) == nil {
				passed[kind.Kind]++
				require.Empty(t, d.served[kind.Version]().validate(object), before)
				require.Equal(t, before, tree.Format(object.Object))
			}
		}
	}
	for _, kind := range []string{"Sample", "Deployment", "Service", "Gateway", "HTTPRoute", "VirtualService", "DestinationRule"} {
		assert.Greater(t, passed[kind], 10, kind)
	}
}

func TestFitsKnowsTheRangeOfANumber(t *testing.T) {
	assert.True(t, fits(reflect.TypeFor[*int32](), int64(1<<31-1)))
	assert.False(t, fits(reflect.TypeFor[*int32](), int64(1<<31)))
}

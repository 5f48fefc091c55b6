//go:build linux

package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/discovery"

	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
)

// crdPaths are all the CRDs of the three projects, as they publish them.
func crdPaths(tb testing.TB) (paths []string) {
	tb.Helper()
	for _, at := range [][2]string{
		{upstream.GatewayAPI, "config/crd/standard"},
		{upstream.Istio, "manifests/charts/base/files/crd-all.gen.yaml"},
		{upstream.Cilium, "pkg/k8s/apis/cilium.io/client/crds"},
	} {
		path, err := upstream.Dir(tb.Context(), at[0], at[1])
		require.NoError(tb, err)
		paths = append(paths, path)
	}
	return paths
}

// writeSchemas gives kubeconform a strict schema for each kind, from the CRDs and from an API server.
func writeSchemas(tb testing.TB, dir string, crds []string) {
	tb.Helper()
	require.NoError(tb, os.MkdirAll(dir, 0o750))
	write := func(group, version, kind string, schema any) {
		data, err := json.Marshal(schema)
		require.NoError(tb, err)
		if group == "" {
			group = version // kubeconform takes what is before the slash, if there is one.
		}
		require.NoError(tb, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s_%s_%s.json", group, strings.ToLower(kind), version)), data, 0o600))
	}
	bundle, err := manifest.Read(crds...)
	require.NoError(tb, err)
	for _, crd := range bundle.Objects {
		spec := crd.Object["spec"]
		for _, version := range tree.As[[]any](spec, "versions") {
			schema := strict(tree.As[tree.Map](version, "schema", "openAPIV3Schema"), nil)
			delete(schema, "additionalProperties") // Some leave out apiVersion, kind and metadata.
			write(tree.As[string](spec, "group"), tree.As[string](version, "name"), tree.As[string](spec, "names", "kind"), schema)
		}
	}

	server, err := apiserver.Start(tb.Context())
	require.NoError(tb, err)
	defer server.Stop() // It would take the processor from what is timed.
	client, err := discovery.NewDiscoveryClientForConfig(server.Config)
	require.NoError(tb, err)
	for _, path := range []string{"api/v1", "apis/apps/v1", "apis/networking.k8s.io/v1"} {
		data, err := client.RESTClient().Get().AbsPath("/openapi/v3", path).DoRaw(tb.Context())
		require.NoError(tb, err)
		document, err := tree.From(json.RawMessage(data))
		require.NoError(tb, err)
		named := tree.As[tree.Map](document, "components", "schemas")
		for _, schema := range named {
			if kinds := tree.As[[]any](schema, "x-kubernetes-group-version-kind"); len(kinds) == 1 {
				write(tree.As[string](kinds[0], "group"), tree.As[string](kinds[0], "version"), tree.As[string](kinds[0], "kind"), strict(tree.As[tree.Map](schema), named))
			}
		}
	}
}

// strict returns a schema that stands alone and refuses unknown fields. It has no descriptions, which spares kubeconform reading them.
func strict(schema, named tree.Map) tree.Map {
	if all := tree.As[[]any](schema, "allOf"); len(all) == 1 && named != nil {
		schema = tree.As[tree.Map](all[0])
	}
	if ref := tree.As[string](schema, "$ref"); ref != "" {
		schema = tree.As[tree.Map](named, filepath.Base(ref))
	}
	made := tree.Map{}
	maps.Copy(made, schema)
	delete(made, "description")
	for _, key := range []string{"items", "additionalProperties"} {
		if inner, isSchema := schema[key].(tree.Map); isSchema {
			made[key] = strict(inner, named)
		}
	}
	if properties, has := schema["properties"].(tree.Map); has {
		own := tree.Map{}
		for name, property := range properties {
			own[name] = strict(tree.As[tree.Map](property), named)
		}
		made["properties"], made["additionalProperties"] = own, tree.As[bool](schema, "x-kubernetes-preserve-unknown-fields")
	}
	return made
}

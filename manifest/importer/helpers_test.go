package importer_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

func read(t *testing.T, path string) *corbel.Bundle {
	t.Helper()
	b, err := manifest.Read(path)
	require.NoError(t, err)
	return b
}

func parse(t *testing.T, text string) *corbel.Bundle {
	t.Helper()
	b, err := manifest.Reader{Stdin: strings.NewReader(text)}.Read("-")
	require.NoError(t, err)
	return b
}

func imported(t *testing.T, b *corbel.Bundle, options importer.Options) (*importer.Program, *corbel.Bundle) {
	t.Helper()
	program, err := importer.Import(b, options)
	require.NoError(t, err)
	rendered, err := program.Cluster.Render()
	require.NoError(t, err)
	return program, rendered
}

func notesOf(program *importer.Program) (text string) {
	for _, note := range program.Notes {
		text += filepath.ToSlash(note.String()) + "\n"
	}
	return text
}

// assertSame compares what two bundles install, but for what a note says is yet to do. It shares nothing with the importer's own comparison.
func assertSame(t *testing.T, in, out *corbel.Bundle, program *importer.Program) {
	t.Helper()
	want, got := meanings(t, in), meanings(t, out)
	for _, note := range program.Notes {
		require.NotContains(t, note.Message, "does not render as the input has it", note.Of)
		if note.ToDo && got[note.Of] == nil {
			delete(want, note.Of)
		} else if strings.Contains(note.Message, "does not say where its chart is") {
			tree.As[tree.Map](want[note.Of])["source"] = tree.As[corbel.Source](got[note.Of], "source")
		}
	}
	for _, generated := range in.Existing.Objects {
		if generated.Origin.AppliedBy != (corbel.Ref{}) {
			delete(got, generated.Ref())
		}
	}
	for _, generated := range in.Existing.Releases {
		if generated.Origin.AppliedBy != (corbel.Ref{}) || generated.Origin.Carrier.Kind == "Application" {
			delete(got, generated.Ref())
		}
	}
	maps.DeleteFunc(got, func(ref corbel.Ref, _ any) bool { return ref.Kind == "Namespace" && want[ref] == nil })
	require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	for ref := range want {
		assert.Equal(t, want[ref], got[ref], ref.String())
	}
}

func meanings(t *testing.T, b *corbel.Bundle) map[corbel.Ref]any {
	t.Helper()
	all := map[corbel.Ref]any{}
	for _, m := range b.Manifests {
		all[m.Ref()] = tree.Map{"version": m.Version, "source": m.Source}
	}
	for _, r := range b.Releases {
		defaults := tree.Map{}
		if keys := catalog.For(catalog.Identify(r), r.Version); keys != nil {
			for _, key := range keys.All() {
				if key.HasDefault {
					tree.Set(defaults, tree.Split(key.Path), key.Default)
				}
			}
		}
		values, err := tree.MapFrom(tree.Overlay(defaults, r.Values))
		require.NoError(t, err)
		for _, key := range []string{"rollOutCiliumPods", "operator.rollOutPods", "envoy.rollOutPods", "hubble.relay.rollOutPods", "hubble.ui.rollOutPods"} {
			if r.Chart == "cilium" {
				fill(values, key, false) // Also in the versions that have no table.
			}
		}
		all[r.Ref()] = tree.Map{"chart": r.Chart, "version": r.Version, "source": r.Source, "values": values}
	}
	for _, o := range b.Objects {
		object, err := tree.MapFrom(o.Object)
		require.NoError(t, err)
		delete(object, "status")
		schemas, err := gatewaySchemas()
		require.NoError(t, err)
		if spec := tree.As[tree.Map](object, "spec"); spec != nil {
			applyDefaults(spec, tree.As[tree.Map](schemas[o.GetAPIVersion()+o.GetKind()], "properties", "spec"))
		}
		applyBuiltInDefaults(o.GetKind(), object)
		all[o.Ref()] = object
	}
	return all
}

var gatewaySchemas = sync.OnceValues(func() (map[string]any, error) {
	dir, err := upstream.Dir(context.Background(), upstream.GatewayAPI, "config/crd/experimental")
	if err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(dir, "gateway.networking.k8s.io_*.yaml"))
	if err != nil {
		return nil, err
	}
	schemas := map[string]any{}
	for _, file := range files {
		var crd tree.Map
		if text, err := os.ReadFile(file); err != nil {
			return nil, err
		} else if err := yaml.Unmarshal(text, &crd); err != nil {
			return nil, err
		}
		for _, version := range tree.As[[]any](crd, "spec", "versions") {
			name := tree.As[string](crd, "spec", "group") + "/" + tree.As[string](version, "name") + tree.As[string](crd, "spec", "names", "kind")
			schemas[name] = tree.As[tree.Map](version, "schema", "openAPIV3Schema")
		}
	}
	return schemas, nil
})

// applyDefaults does to a custom resource what the API server does.
func applyDefaults(node any, schema tree.Map) {
	for _, child := range tree.As[[]any](node) {
		applyDefaults(child, tree.As[tree.Map](schema, "items"))
	}
	fields := tree.As[tree.Map](node)
	for name, property := range tree.As[tree.Map](schema, "properties") {
		if value, has := tree.Get(property, "default"); has && fields != nil && fields[name] == nil {
			fields[name], _ = tree.From(value)
		}
		applyDefaults(fields[name], tree.As[tree.Map](property))
	}
}

func fill(node any, path string, value any) {
	if stated, _ := tree.Get(node, tree.Split(path)...); stated == nil {
		tree.Set(tree.As[tree.Map](node), tree.Split(path), value)
	}
}

// applyBuiltInDefaults follows the reference pages of Kubernetes, Cilium and cert-manager.
func applyBuiltInDefaults(kind string, object tree.Map) {
	for path, value := range map[string]tree.Map{
		"StorageClass":               {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate", "allowVolumeExpansion": false},
		"PersistentVolumeClaim":      {"spec.volumeMode": "Filesystem", "spec.dataSource.apiGroup": ""},
		"CiliumLoadBalancerIPPool":   {"spec.serviceSelector": tree.Map{}, "spec.disabled": false, "spec.allowFirstLastIPs": "Yes"},
		"CiliumL2AnnouncementPolicy": {"spec.serviceSelector": tree.Map{}, "spec.externalIPs": false},
		"Certificate":                {"spec.issuerRef.kind": "Issuer", "spec.issuerRef.group": "cert-manager.io"},
		"NetworkPolicy":              {"spec.podSelector": tree.Map{}, "spec.ingress": []any{}, "spec.egress": []any{}},
	}[kind] {
		fill(object, path, value)
	}
	if kind != "NetworkPolicy" {
		return
	}
	egress := tree.As[[]any](object, "spec", "egress")
	fill(object, "spec.policyTypes", []any{"Ingress", "Egress"}[:1+min(len(egress), 1)])
	for _, rule := range slices.Concat(tree.As[[]any](object, "spec", "ingress"), egress) {
		for _, port := range tree.As[[]any](rule, "ports") {
			fill(port, "protocol", "TCP")
		}
		for _, peer := range slices.Concat(tree.As[[]any](rule, "from"), tree.As[[]any](rule, "to")) {
			if tree.As[tree.Map](peer, "namespaceSelector") != nil {
				fill(peer, "podSelector", tree.Map{})
			}
		}
	}
}

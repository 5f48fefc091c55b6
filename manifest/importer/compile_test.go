package importer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

// link builds many programs as one, since linking is what takes time. Each is a main.go, by its
// folder in the module. Nothing is written there. The result runs the render command of one.
func link(t *testing.T, sources map[string][]byte) (render func(t *testing.T, folder string) string) {
	t.Helper()
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	temp, overlay := t.TempDir(), map[string]string{}
	write := func(folder string, source []byte) {
		file := filepath.Join(temp, fmt.Sprint(len(overlay), ".go"))
		require.NoError(t, os.WriteFile(file, source, 0o600))
		overlay[filepath.Join(root, folder, "main.go")] = file
	}
	var imports, mains string
	for _, folder := range tree.Keys(sources) {
		name := path.Base(folder)
		write(folder, append(bytes.Replace(sources[folder], []byte("package main\n"), []byte("package "+name+"\n"), 1), "\nvar Main = main\n"...))
		tests, err := filepath.Glob(filepath.Join(root, folder, "*_test.go"))
		require.NoError(t, err)
		for _, test := range tests {
			overlay[test] = "" // It is still in package main.
		}
		imports += fmt.Sprintf("import %q\n", "github.com/corbel-sdk/corbel/"+folder)
		mains += fmt.Sprintf("%q: %s.Main, ", folder, name)
	}
	const all = "manifest/importer/all"
	write(all, fmt.Appendf(nil, "package main\nimport \"os\"\n%sfunc main() { map[string]func(){%s}[os.Getenv(\"PROGRAM\")]() }\n", imports, mains))
	encoded, err := json.Marshal(map[string]any{"Replace": overlay})
	require.NoError(t, err)
	list, binary := filepath.Join(temp, "overlay.json"), filepath.Join(temp, "all.exe")
	require.NoError(t, os.WriteFile(list, encoded, 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", list, "-ldflags=-s -w", "-o", binary, "./"+all)
	build.Dir = root
	output, err := build.CombinedOutput()
	require.NoError(t, err, string(output))

	return func(t *testing.T, folder string) string {
		t.Helper()
		var stderr strings.Builder
		run := exec.CommandContext(t.Context(), binary, "render")
		run.Env, run.Stderr = append(os.Environ(), "PROGRAM="+folder), &stderr
		text, err := run.Output()
		require.NoError(t, err, stderr.String())
		return strings.ReplaceAll(string(text), path.Base(folder)+".wiring", "main.wiring")
	}
}

func renderedExamples(t *testing.T) map[string]*corbel.Bundle {
	t.Helper()
	sources := map[string][]byte{}
	for _, name := range []string{"addons", "charts", "clusterset", "database", "flows", "gatewaypool", "imagevolume", "knative", "lattice", "override", "runners", "shadow", "spokes"} {
		var err error
		sources["examples/"+name], err = os.ReadFile("../../examples/" + name + "/main.go")
		require.NoError(t, err)
	}
	platform, err := prod.Cluster().Render()
	require.NoError(t, err)
	render, bundles := link(t, sources), map[string]*corbel.Bundle{"examples/platform": parse(t, stored(t, platform))}
	for folder := range sources {
		bundles[folder] = parse(t, render(t, folder))
	}
	return bundles
}

func TestProgramsCompileAndRenderTheirInput(t *testing.T) {
	inputs := renderedExamples(t)
	inputs["everything"] = everything(t)
	for _, name := range []string{"platform", "rarer", "awkward", "flux", "ingress", "ordered"} {
		inputs["testdata/"+name] = read(t, "testdata/"+name)
	}
	folderOf := func(name string) string { return "manifest/importer/all/" + strings.ReplaceAll(name, "/", "") }
	sources, programs := map[string][]byte{}, map[string]*importer.Program{}
	for name, in := range inputs {
		programs[name], _ = imported(t, in, importer.Options{IngressToGateway: name == "testdata/ingress"})
		sources[folderOf(name)] = programs[name].Source
	}
	render := link(t, sources)
	for name, program := range programs {
		t.Run(name, func(t *testing.T) {
			inMemory, err := program.Cluster.Render()
			require.NoError(t, err)
			text := render(t, folderOf(name))
			assert.Equal(t, stored(t, inMemory), text)
			if name != "testdata/ingress" {
				assertSame(t, inputs[name], parse(t, text), program)
			}
			t.Logf("%d typed, %d raw", program.Typed, program.Raw)
		})
	}
}

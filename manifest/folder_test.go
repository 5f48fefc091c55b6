package manifest_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/manifest"
)

func folderOf(files map[string]string) *manifest.Folder {
	folder := &manifest.Folder{}
	for name, text := range files {
		folder.Files = append(folder.Files, manifest.File{Path: name, Content: []byte(text), Mode: 0o644})
	}
	return folder
}

func onDisk(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && name != ".corbel-export" {
			data, err := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
			return err
		}
		return err
	}))
	return files
}

func TestSaveTouchesOnlyItsOwnFiles(t *testing.T) {
	inFolder(t, map[string]string{"README.md": "mine", "a/mine.yaml": "mine"})
	_, err := folderOf(map[string]string{"a/one.yaml": "1", "b/c/two.yaml": "2", "same.yaml": "3", "changed.yaml": "4"}).Save(".")
	require.NoError(t, err)

	next := folderOf(map[string]string{"same.yaml": "3", "changed.yaml": "5"})
	changes, err := next.Save(".")
	require.NoError(t, err)
	assert.Equal(t, manifest.Saved{Written: []string{"changed.yaml"}, Removed: []string{"a/one.yaml", "b/c/two.yaml"}}, changes)
	assert.Equal(t, map[string]string{"README.md": "mine", "a/mine.yaml": "mine", "same.yaml": "3", "changed.yaml": "5"}, onDisk(t, "."))
	assert.NoDirExists(t, "b")

	require.NoError(t, atomicfile.Write("a/one.yaml", []byte("mine now"), 0o644))
	changes, err = next.Save(".")
	require.NoError(t, err)
	assert.Zero(t, changes)
}

func TestSaveWritesNothingIfItCannotWriteAll(t *testing.T) {
	list := func(file string) string { return "{apiVersion: corbel.dev/v1, kind: Export, files: ['" + file + "']}" }
	for want, files := range map[string]map[string]string{
		"stages.yaml is in the way":          {"out/stages.yaml": "mine"},
		"would hide from Flux":               {"out/flux-system/gotk-sync.yaml": "flux"},
		`"../precious" is not a file inside`: {"out/.corbel-export": list("../precious"), "precious": "mine"},
		"link is a link":                     {"out/.corbel-export": list("link/precious"), "precious": "mine"},
		"upgrade corbel":                     {"out/.corbel-export": "{apiVersion: corbel.dev/v2, kind: Export}"},
		".corbel-export:1: not valid YAML":   {"out/.corbel-export": "files: ["},
	} {
		t.Run(want, func(t *testing.T) {
			inFolder(t, files)
			require.NoError(t, os.Symlink("..", "out/link"))
			before := onDisk(t, ".")
			_, err := export(t, small(t), manifest.Flux{}).Save("out")
			require.ErrorContains(t, err, want)
			assert.Equal(t, before, onDisk(t, "."))
		})
	}
}

func TestAnExportListOfFormatV1AlwaysOpens(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.corbel-export")
	require.NoError(t, err)
	inFolder(t, map[string]string{".corbel-export": string(sample), "releases/shop.db/objects.yaml": "old", "stages.yaml": "old"})
	changes, err := folderOf(map[string]string{"stages.yaml": "new"}).Save(".")
	require.NoError(t, err)
	assert.Equal(t, manifest.Saved{Written: []string{"stages.yaml"}, Removed: []string{"releases/shop.db/objects.yaml"}}, changes)
}

func TestSaveRefusesAnotherClustersFolder(t *testing.T) {
	b := small(t)
	dir := saved(t, export(t, b, manifest.Flux{}))
	b.Facts.Name = "staging"
	_, err := export(t, b, manifest.Flux{}).Save(dir)
	require.ErrorContains(t, err, "the export of platform on cluster prod")
}

func TestSaveNamesWhatMoves(t *testing.T) {
	for _, layout := range []manifest.Layout{manifest.Flux{}, manifest.Sveltos{}} {
		b := mustParse(t, configMap("a")+"  namespace: shop\n---\n"+configMap("b")+"  namespace: shop")
		dir, refs := saved(t, export(t, b, layout)), []corbel.Ref{b.Objects[0].Ref(), b.Objects[1].Ref()}
		b.Edges = []corbel.Edge{{First: refs[0], Then: refs[1]}}
		changes, err := export(t, b, layout).Save(dir)
		require.NoError(t, err)
		assert.Equal(t, refs, changes.Moved)
	}
}

package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/manifest"
)

func parse(text string) (*corbel.Bundle, error) {
	return manifest.Reader{Stdin: strings.NewReader(text)}.Read("-")
}

func mustParse(t *testing.T, text string) *corbel.Bundle {
	t.Helper()
	b, err := parse(text)
	require.NoError(t, err)
	return b
}

func mustRead(t *testing.T, paths ...string) *corbel.Bundle {
	t.Helper()
	b, err := manifest.Read(paths...)
	require.NoError(t, err)
	return b
}

func written(t *testing.T, b *corbel.Bundle) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, manifest.Write(&text, b))
	return text.String()
}

// inFolder writes files to a new folder, and makes it the working one.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, atomicfile.Write(name, []byte(text), 0o644))
	}
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func namesOf(objects []corbel.Object) []string {
	var names []string
	for _, object := range objects {
		names = append(names, object.Ref().String())
	}
	return names
}

// withoutPositions removes what must differ between two copies of a bundle.
func withoutPositions(b *corbel.Bundle) *corbel.Bundle {
	for _, objects := range [][]corbel.Object{b.Objects, b.Existing.Objects} {
		for i := range objects {
			objects[i].Origin.Locator = nil
		}
	}
	for _, releases := range [][]corbel.Release{b.Releases, b.Existing.Releases} {
		for i := range releases {
			releases[i].Origin.Locator = nil
		}
	}
	for i := range b.Manifests {
		b.Manifests[i].Origin.Locator = nil
	}
	for i := range b.Amendments {
		b.Amendments[i].Origin.Locator = nil
	}
	for i := range b.NodeFiles {
		b.NodeFiles[i].Origin.Locator = nil
	}
	return b
}

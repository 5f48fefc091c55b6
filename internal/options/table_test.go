package options

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/charttest"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

type row struct {
	name string
	// cluster holds the facts, and the blocks that the row needs but does not test.
	cluster corbel.Cluster
	blocks  []corbel.Block
	// want gives values as YAML, by their place: "Release kube-system/cilium: cni.exclusive".
	// A field that is absent is "null".
	want map[string]string
	// config gives entries of cilium-config, as the real chart renders it. One that is absent is "".
	config map[string]string
	// findings are the rules that rightly report an error or a warning.
	findings []string
}

// table holds the rows of each package, by its folder.
var table = map[string][]row{}

// cover has a result only so that a file can call it in a declaration.
func cover(folder string, rows ...row) []row { //nolint:unparam // See above.
	table[folder] = append(table[folder], rows...)
	return rows
}

func (r row) render() (*corbel.Bundle, error) {
	c := r.cluster
	c.Name, c.Blocks = cmp.Or(c.Name, "test"), slices.Concat(c.Blocks, r.blocks)
	return c.Render()
}

func eachRow(t *testing.T, test func(t *testing.T, r row, b *corbel.Bundle)) {
	t.Helper()
	for _, folder := range tree.Keys(table) {
		for _, r := range table[folder] {
			t.Run(folder+"/"+r.name, func(t *testing.T) {
				b, err := r.render()
				require.NoError(t, err)
				test(t, r, b)
			})
		}
	}
}

// contents returns each object, and each release's values, by its short name.
func contents(b *corbel.Bundle) map[string]tree.Map {
	all := map[string]tree.Map{}
	for _, object := range slices.Concat(b.Objects, b.Existing.Objects) {
		all[object.Ref().String()] = object.Object
	}
	for _, release := range slices.Concat(b.Releases, b.Existing.Releases) {
		all[release.Ref().String()] = release.Values
	}
	for _, amendment := range b.Amendments {
		all[amendment.Ref().String()], _ = tree.MapFrom(amendment)
	}
	for _, file := range b.NodeFiles {
		if documents, err := yamldoc.Parse(file.Path, []byte(file.Content)); err == nil && len(documents) == 1 {
			all[file.Ref().String()] = tree.As[tree.Map](documents[0].Value)
		}
	}
	for _, manifest := range b.Manifests {
		all[manifest.Ref().String()] = tree.Map{"Version": manifest.Version, "Source": manifest.Source.String()}
	}
	return all
}

func TestValues(t *testing.T) {
	eachRow(t, func(t *testing.T, r row, b *corbel.Bundle) {
		t.Helper()
		require.Positive(t, len(r.want)+len(r.config))
		all := contents(b)
		for place, text := range r.want {
			name, path, _ := strings.Cut(place, ": ")
			require.Contains(t, tree.Keys(all), name)
			want, err := yamldoc.Parse(place, []byte("want: "+strings.Join(strings.Fields(text), " ")))
			require.NoError(t, err)
			have, _ := tree.Get(all[name], tree.Split(path)...)
			assert.Equal(t, want[0].At("want").Value, have, "%s is %s", place, tree.Format(have))
		}
	})
}

// The chart also refuses many a combination of values.
func TestCiliumConfig(t *testing.T) {
	eachRow(t, func(t *testing.T, r row, b *corbel.Bundle) {
		t.Helper()
		var config tree.Map
		for _, release := range b.Releases {
			if catalog.Identify(release) == catalog.Cilium {
				config = tree.As[tree.Map](charttest.Render(t, release).Find(t, "ConfigMap", "cilium-config"), "data")
			}
		}
		for key, want := range r.config {
			assert.Equal(t, want, tree.As[string](config, key), key)
		}
	})
}

func TestTheCheckerAgrees(t *testing.T) {
	eachRow(t, func(t *testing.T, r row, b *corbel.Bundle) {
		t.Helper()
		var rules, messages []string
		for _, finding := range check.Run(b, check.Options{}).AtLeast(check.Warning) {
			rules, messages = append(rules, finding.Rule), append(messages, finding.Message)
		}
		assert.ElementsMatch(t, r.findings, rules, "%q", messages)
	})
}

// The catalog is generated from the charts, and its own tests hold it to them.
func TestChartsHaveEveryKey(t *testing.T) {
	eachRow(t, func(t *testing.T, _ row, b *corbel.Bundle) {
		t.Helper()
		for _, release := range slices.Concat(b.Releases, b.Existing.Releases) {
			if len(release.Values) > 0 {
				keys := catalog.For(catalog.Identify(release), release.Version)
				require.NotNil(t, keys, "the catalog has no table for %s %s", release.Chart, release.Version)
				assert.Empty(t, unknownKeys(keys, release.Values), "chart %s", release.Chart)
			}
		}
	})
}

func unknownKeys(parent *catalog.Key, values tree.Map) (unknown []string) {
	for name, value := range values {
		switch key := parent.Children[name]; {
		case parent.Open:
		case key == nil:
			unknown = append(unknown, parent.Path+"."+name)
		case len(key.Children) > 0:
			unknown = append(unknown, unknownKeys(key, tree.As[tree.Map](value))...)
		}
	}
	return unknown
}

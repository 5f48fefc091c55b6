// Package catalog knows the keys, types and defaults of the supported charts,
// so that values can be checked with no chart at hand.
//
// There is a table for each minor version. It has a line for each key:
//
//	path <tab> types <tab> allowed values <tab> default <tab> flags
package catalog

//go:generate go run ./gen -out tables

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// A Key is one key of a chart's values, or the top of them.
type Key struct {
	Path string
	// Types are what the chart's schema allows, by JSON Schema's names. Empty
	// means anything.
	Types []string
	// Enum lists the values that the chart's schema allows. Empty means any.
	Enum []any
	// Default is the chart's value, if HasDefault. Maps and long texts have none.
	Default    any
	HasDefault bool
	// Open keys take any key below them, as annotations do.
	Open     bool
	Children map[string]*Key
}

// Find returns the key at a path below this one, or nil.
func (k *Key) Find(path string) *Key {
	for _, step := range tree.Split(path) {
		if k = k.Children[step]; k == nil {
			return nil
		}
	}
	return k
}

// All returns the keys below this one, in order of path.
func (k *Key) All() []*Key {
	var keys []*Key
	for _, name := range tree.Keys(k.Children) {
		keys = append(append(keys, k.Children[name]), k.Children[name].All()...)
	}
	return keys
}

// Ensure returns the key at the steps below this one, adding it if need be.
func (k *Key) Ensure(steps ...string) *Key {
	above := tree.Split(k.Path)
	for i, step := range steps {
		if k.Children[step] == nil {
			if k.Children == nil {
				k.Children = map[string]*Key{}
			}
			k.Children[step] = &Key{Path: tree.Join(slices.Concat(above, steps[:i+1])...)}
		}
		k = k.Children[step]
	}
	return k
}

//go:embed tables/*.tsv
var files embed.FS

// tables are parsed on first use. They are keyed by file name, as "cilium-1.20".
var tables = func() map[string]func() *Key {
	byName := map[string]func() *Key{}
	names, _ := fs.Glob(files, "tables/*.tsv") // the pattern is constant
	for _, name := range names {
		table := strings.TrimSuffix(path.Base(name), ".tsv")
		byName[table] = sync.OnceValue(func() *Key { return load(name) })
		if minor, ok := strings.CutPrefix(table, string(Cilium)+"-"); ok {
			byName[string(RKE2Cilium)+"-"+minor] = sync.OnceValue(func() *Key { return forRKE2(load(name)) })
		}
	}
	return byName
}()

// For returns the keys of one version of a chart, or nil if they are unknown.
func For(chart Chart, chartVersion string) *Key {
	if table := tables[string(chart)+"-"+version.Minor(chartVersion)]; table != nil {
		return table()
	}
	return nil
}

// Minors lists the versions of a chart that have a table, oldest first.
func Minors(chart Chart) []string {
	var minors []string
	for name := range tables {
		if minor, ok := strings.CutPrefix(name, string(chart)+"-"); ok && version.Minor(minor) != "" {
			minors = append(minors, minor)
		}
	}
	slices.SortFunc(minors, func(a, b string) int {
		if version.AtLeast(a, b) {
			return 1
		}
		return -1
	})
	return minors
}

// Newest returns the keys of the latest version of a chart that has a table.
func Newest(chart Chart) *Key {
	minors := Minors(chart)
	if len(minors) == 0 {
		return nil
	}
	return For(chart, minors[len(minors)-1])
}

// load trusts its input: the tables are generated, and a test reads them all.
func load(name string) *Key {
	text, _ := files.ReadFile(name)
	root := &Key{}
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var columns [5]string
		copy(columns[:], strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		key := root.Ensure(tree.Split(columns[0])...)
		key.Types = strings.Fields(columns[1])
		key.Enum, _ = parse(columns[2]).([]any)
		key.Default, key.HasDefault = parse(columns[3]), columns[3] != ""
		key.Open = columns[4] == "open"
	}
	return root
}

func parse(column string) any {
	switch column { // These are most of them.
	case "", "null":
		return nil
	case "true", "false":
		return column == "true"
	}
	if len(column) > 1 && column[0] == '"' && !strings.Contains(column, `\`) {
		return column[1 : len(column)-1]
	}
	value, _ := tree.From(json.RawMessage(column))
	return value
}

// Table writes the keys below this one in the form that the package reads.
func (k *Key) Table() (string, error) {
	var table strings.Builder
	for _, key := range k.All() {
		var enum, fallback []byte
		var errEnum, errDefault error
		if len(key.Enum) > 0 {
			enum, errEnum = json.Marshal(key.Enum)
		}
		if key.HasDefault {
			fallback, errDefault = json.Marshal(key.Default)
		}
		if err := errors.Join(errEnum, errDefault); err != nil {
			return "", err
		}
		columns := []string{key.Path, strings.Join(key.Types, " "), string(enum), string(fallback), ""}
		if key.Open {
			columns[4] = "open"
		}
		table.WriteString(strings.TrimRight(strings.Join(columns, "\t"), "\t") + "\n")
	}
	return table.String(), nil
}

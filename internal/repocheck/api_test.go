package repocheck

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cli"
	"github.com/corbel-sdk/corbel/internal/apirecord"
	"github.com/corbel-sdk/corbel/internal/golden"
)

var private = regexp.MustCompile(`/(internal|examples|cmd|e2e/suite)(/|$)`)

var loaded = sync.OnceValues(func() ([]*packages.Package, error) {
	listed, err := packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName}, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, p := range listed {
		if !private.MatchString(p.PkgPath) {
			paths = append(paths, p.PkgPath)
		}
	}
	return packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedTypes | packages.NeedFiles}, paths...)
})

func public(t *testing.T) (all []*types.Package) {
	t.Helper()
	found, err := loaded()
	require.NoError(t, err)
	require.NotEmpty(t, found)
	for _, p := range found {
		require.Empty(t, p.Errors)
		all = append(all, p.Types)
	}
	return all
}

// dependencies are the packages that the API's types come from.
type dependencies map[string]*types.Package

func (d dependencies) add(imports []*types.Package) dependencies {
	for _, p := range imports {
		if d[p.Path()] == nil {
			d[p.Path()] = p
			d.add(p.Imports())
		}
	}
	return d
}

func (d dependencies) Import(path string) (*types.Package, error) {
	if d[path] == nil || private.MatchString(path) || strings.HasPrefix(path, "helm.sh/") {
		return nil, fmt.Errorf("the API has a type of %s, which is internal, Helm's or gone", path)
	}
	d[path].MarkComplete() // It has only what the API uses, which is enough.
	return d[path], nil
}

func recorded(t *testing.T, name string) (path, text string) {
	t.Helper()
	path = filepath.Join(root, "api", name)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return path, string(data)
}

func TestTheAPIKeepsItsPromise(t *testing.T) {
	path, before := recorded(t, "go.txt")
	now, others := apirecord.Write(public(t)), dependencies{}.add(public(t))
	for _, against := range [][]byte{now, []byte(before)} {
		breaks, err := apirecord.Breaks(against, now, others)
		require.NoError(t, err)
		require.Empty(t, breaks, "these break programs that were written against a release")
	}
	golden.Match(t, path, string(now))
}

// onlyGrows holds a list to its record, to which -update adds and from which it never takes.
func onlyGrows(t *testing.T, name string, lines []string) {
	t.Helper()
	path, before := recorded(t, name)
	var gone []string
	for line := range strings.Lines(before) {
		if line = strings.TrimSpace(line); !slices.Contains(lines, line) {
			gone = append(gone, line)
		}
	}
	require.Empty(t, gone, "a release has these, so they must stay as they are")
	golden.Match(t, path, strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n")+"\n")
}

func TestRulesKeepTheirIDs(t *testing.T) {
	var ids []string
	for _, r := range check.Rules() {
		ids = append(ids, r.ID)
	}
	onlyGrows(t, "rules.txt", ids)
}

var flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)(?: (\S+))?.*?(?:\(default (.*)\))?$`)

func TestCommandsKeepTheirFlags(t *testing.T) {
	var lines []string
	for _, c := range slices.Concat(commands(t, cli.App{}), commands(t, withFleet)) {
		lines = append(lines, c.name)
		for _, flag := range flagLine.FindAllStringSubmatch(c.help, -1) {
			short, long, value, unset := flag[1], c.name+" "+flag[2], flag[3], flag[4]
			if lines = append(lines, long); short != "" {
				lines = append(lines, long+" is "+short)
			}
			if unset != "" {
				lines = append(lines, long+" defaults to "+unset)
			}
			for choice := range strings.SplitSeq(value, "|") {
				if choice != value {
					lines = append(lines, long+" takes "+choice)
				}
			}
		}
	}
	onlyGrows(t, "commands.txt", lines)
}

// The tests beside each sample open it. This one keeps a sample from being edited to suit them.
func TestSamplesOfStoredFormatsNeverChange(t *testing.T) {
	sample := regexp.MustCompile(`^(check|cni|manifest|internal/artifact|internal/inventory)/testdata/(baseline-)?v\d`)
	var lines []string
	repository := os.DirFS(root)
	for _, folder := range []string{"check", "cni", "manifest", "internal"} {
		require.NoError(t, fs.WalkDir(repository, folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !sample.MatchString(path) {
				return err
			}
			data, err := fs.ReadFile(repository, path)
			lines = append(lines, fmt.Sprintf("%s %x", path, sha256.Sum256(data)))
			return err
		}))
	}
	onlyGrows(t, "samples.txt", lines)
}

func TestBlocksAndOptionsCanGainLists(t *testing.T) {
	for _, p := range public(t) {
		for _, name := range p.Scope().Names() {
			object := p.Scope().Lookup(name)
			_, isType := object.(*types.TypeName)
			_, isStruct := object.Type().Underlying().(*types.Struct)
			render, _, _ := types.LookupFieldOrMethod(object.Type(), true, p, "Render")
			if isType && isStruct && object.Exported() && (render != nil || strings.HasSuffix(name, "Options")) {
				assert.False(t, types.Comparable(object.Type()), "%s.%s needs a field _ grow.Room", p.Name(), name)
			}
		}
	}
}

// The record has no unexported type, so it would miss what one promotes.
func TestNoStructEmbedsAnUnexportedType(t *testing.T) {
	for _, p := range public(t) {
		for _, name := range p.Scope().Names() {
			if shape, isStruct := p.Scope().Lookup(name).Type().Underlying().(*types.Struct); isStruct && token.IsExported(name) {
				for field := range shape.Fields() {
					assert.False(t, field.Embedded() && !field.Exported(), "%s.%s embeds %s", p.Name(), name, field.Name())
				}
			}
		}
	}
}

func TestEveryPackageHasAnExample(t *testing.T) {
	found, err := loaded()
	require.NoError(t, err)
	for _, p := range found {
		tests, err := filepath.Glob(filepath.Join(p.Dir, "*_test.go"))
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(tests, func(test string) bool {
			text, _ := os.ReadFile(test)
			return strings.Contains(string(text), "// Output:")
		}), "%s has no Example that runs", p.PkgPath)
	}
}

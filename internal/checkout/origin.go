package checkout

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gitops"
)

const bootstrapSource = "flux-system"

// origins tell this repository from others that happen to have a folder of the same name.
type origins struct {
	// sources are the addresses of Flux's GitRepositories, by name.
	sources map[string][]string
	// remotes are those of each Git checkout.
	remotes map[string][]string
}

func originsOf(engines []*Item) origins {
	o := origins{sources: map[string][]string{}, remotes: map[string][]string{}}
	for _, item := range engines {
		if item.ref.GroupKind() == gitops.GitRepository.GroupKind() {
			o.sources[item.ref.Name] = append(o.sources[item.ref.Name], item.Doc.Text("spec.url"))
		}
	}
	return o
}

var remoteURL = regexp.MustCompile(`(?m)^\s*url\s*=\s*(\S+)`)

// isForeign reports whether every one of some addresses is known to be another repository's.
// A fork or a mirror keeps the last part of its address, so only that is compared.
func (o origins) isForeign(item *Item, addresses ...string) bool {
	if item.File == nil || len(addresses) == 0 || files.Exists(filepath.Join(filepath.Dir(item.File.Path), format.ExportFile)) {
		return false
	}
	root := files.Checkout(filepath.Dir(item.File.Path))
	if _, known := o.remotes[root]; !known && root != "" {
		config, _ := os.ReadFile(filepath.Join(root, ".git", "config")) // With none, no remote is known.
		o.remotes[root] = nil
		for _, match := range remoteURL.FindAllSubmatch(config, -1) {
			o.remotes[root] = append(o.remotes[root], string(match[1]))
		}
	}
	own := slices.Concat(o.remotes[root], o.sources[bootstrapSource])
	name := func(address string) string {
		return strings.ToLower(strings.TrimSuffix(path.Base(strings.ReplaceAll(address, ":", "/")), ".git"))
	}
	return len(own) > 0 && !slices.ContainsFunc(addresses, func(address string) bool {
		return slices.ContainsFunc(own, func(ours string) bool { return name(ours) == name(address) || strings.ContainsAny(ours+address, "{<") })
	})
}

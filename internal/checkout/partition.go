package checkout

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// The rest is the name of what belongs to no cluster that has one.
const rest = "(rest)"

var (
	holdsClusters = regexp.MustCompile(`^(clusters|environments|envs|overlays)$`)
	isShared      = regexp.MustCompile(`^_?(bases?|common|shared|components|all|global|templates?)$`)
	isEnvironment = regexp.MustCompile(`(^|[-_.])(dev|development|qa|uat|stage|staging|stg|preprod|prod|production|prd|sandbox)($|[-_.\d])`)
)

type group struct {
	name    string
	entries []*entry
}

// partition sorts entries into clusters. Paths that were given side by side are never set apart.
func (c *Checkout) partition(entries []*entry) []group {
	awake := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.dormant })
	rivals := rivalsOf(awake)
	c.label(awake, rivals)
	byLabel := map[string][]*entry{}
	for _, e := range entries {
		byLabel[e.label] = append(byLabel[e.label], e)
	}
	common := byLabel[""]
	delete(byLabel, "")
	labelled := map[int]map[string]bool{}
	for _, e := range entries {
		if labelled[e.Argument] == nil {
			labelled[e.Argument] = map[string]bool{}
		}
		if e.label != "" {
			labelled[e.Argument][e.label] = true
		}
	}
	// Nothing in any one path is an alternative to anything else there.
	if len(c.paths) > 1 && !slices.ContainsFunc(slices.Collect(maps.Values(labelled)), func(labels map[string]bool) bool { return len(labels) > 1 }) {
		return []group{{entries: entries}}
	}
	if len(byLabel) == 0 {
		if len(awake) == len(entries) {
			return []group{{entries: entries}}
		}
		byLabel[filepath.Base(files.RealPath(c.paths[0]))], common = awake, slices.DeleteFunc(common, func(e *entry) bool { return !e.dormant })
	}

	var groups []group
	placed := map[*entry]bool{}
	for _, label := range tree.Keys(byLabel) {
		own := byLabel[label]
		// An engine that was followed has said what its cluster gets.
		closed := slices.ContainsFunc(own, func(e *entry) bool { return e.bootstraps() || e.drives() && len(byLabel) > 1 })
		joined := slices.DeleteFunc(slices.Clone(common), func(e *entry) bool {
			apart := closed || e.dormant || e.drives() && len(byLabel) > 1 || slices.ContainsFunc(rivals[e], func(rival *entry) bool { return rival.label == label })
			return apart && e.Argument == own[0].Argument
		})
		for _, e := range joined {
			placed[e] = true
		}
		groups = append(groups, group{label, append(joined, own...)})
	}
	if slices.ContainsFunc(common, func(e *entry) bool { return !placed[e] && slices.ContainsFunc(e.alone.items, isContent) }) {
		// What others have been given comes along, as the context of what they have not.
		groups = append(groups, group{rest, common})
	}
	if len(groups) == 1 {
		groups[0].name = ""
	}
	return groups
}

func isContent(item *Item) bool { return item.Chart != nil || isObject(item.Doc) }

// label gives each entry the names of the folders above it that stand for a cluster.
func (c *Checkout) label(entries []*entry, rivals map[*entry][]*entry) {
	folders := map[*entry][]string{}
	forks, environments := map[string]bool{}, map[string]map[string]bool{}
	for _, e := range entries {
		folders[e] = c.foldersOf(e)
		for _, folder := range folders[e] {
			parent, name := filepath.Split(folder)
			if holdsClusters.MatchString(filepath.Base(parent)) && !isShared.MatchString(name) {
				forks[folder] = true
			}
			if environments[parent] == nil {
				environments[parent] = map[string]bool{}
			}
			if isEnvironment.MatchString(name) {
				environments[parent][folder] = true
			}
		}
	}
	for _, siblings := range environments {
		if len(siblings) > 1 {
			maps.Copy(forks, siblings)
		}
	}
	relabel := func() {
		for _, e := range entries {
			var names []string
			for _, folder := range folders[e] {
				if forks[folder] {
					names = append(names, filepath.Base(folder))
				}
			}
			e.label = strings.Join(names, "/")
		}
	}
	for known := -1; known < len(forks); {
		known = len(forks)
		relabel()
		for _, e := range entries {
			for _, rival := range rivals[e] {
				if apart := slices.IndexFunc(folders[e], func(folder string) bool { return !slices.Contains(folders[rival], folder) }); apart >= 0 && e.label == rival.label {
					forks[folders[e][apart]] = true
				}
			}
		}
	}
	labelByContent(entries)
}

// labelByContent labels a rendered bundle by the cluster that it names, and one that Flux was bootstrapped from by its folder.
func labelByContent(entries []*entry) {
	for _, e := range entries {
		switch dir := filepath.Dir(e.Real); {
		case isStored(e.File):
			e.label = cmp.Or(e.Documents[0].Text("facts.name"), e.label)
		case e.label == "" && e.bootstraps():
			e.label = filepath.Base(strings.TrimSuffix(dir, string(filepath.Separator)+"flux-system"))
		}
	}
}

// foldersOf returns those between the given path and an entry, outermost first.
func (c *Checkout) foldersOf(e *entry) (folders []string) {
	top := filepath.Clean(c.paths[e.Argument])
	inside, err := filepath.Rel(top, filepath.Dir(e.Path))
	if err != nil || !filepath.IsLocal(inside) || inside == "." {
		return nil
	}
	top = files.RealPath(top)
	for name := range strings.SplitSeq(inside, string(filepath.Separator)) {
		top = filepath.Join(top, name)
		folders = append(folders, top)
	}
	return folders
}

// rivalsOf pairs the entries of one path, in different folders, that state the same thing. No cluster can have both.
func rivalsOf(entries []*entry) map[*entry][]*entry {
	type claim struct {
		ref      corbel.Ref
		target   string
		argument int
	}
	type claimant struct {
		*entry
		item *Item
	}
	rivals, paired, claims := map[*entry][]*entry{}, map[[2]*entry]bool{}, map[claim][]claimant{}
	for _, e := range entries {
		for _, item := range e.alone.items {
			key := claim{exclusiveRef(item), cmp.Or(FluxTarget(item.Doc.Under("spec")), ArgoTarget(item.Doc), item.Target), e.Argument}
			if key.ref.Name == "" {
				continue
			}
			for _, other := range claims[key] {
				shared := other.item.File == item.File && item.Chart == nil && item.ref.GroupKind() != gitops.HelmRelease.GroupKind() && tree.Format(other.item.Doc.Value) == tree.Format(item.Doc.Value)
				if pair := [2]*entry{e, other.entry}; !paired[pair] && !shared && filepath.Dir(e.Real) != filepath.Dir(other.Real) {
					paired[pair], rivals[e], rivals[other.entry] = true, append(rivals[e], other.entry), append(rivals[other.entry], e)
				}
			}
			claims[key] = append(claims[key], claimant{e, item})
		}
	}
	return rivals
}

// exclusiveRef is zero for what the parts of one cluster often each state.
func exclusiveRef(item *Item) corbel.Ref {
	switch kind := item.ref.GroupKind(); {
	case item.Chart != nil:
		return corbel.Ref{Group: format.Group, Kind: "Release", Namespace: cmp.Or(item.Doc.Text("namespace"), item.Chart.Namespace), Name: cmp.Or(item.Doc.Text("releaseName"), item.Doc.Text("name"))}
	case kind == gvk.Namespace, kind == gvk.CRD, kind.Group == gitops.HelmRepository.Group, kind.Group == format.Group:
		return corbel.Ref{}
	}
	return item.ref
}

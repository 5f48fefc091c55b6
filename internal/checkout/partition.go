package checkout

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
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
	isEnvironment = regexp.MustCompile(`^(dev|development|qa|uat|stage|staging|stg|preprod|prod|production|prd|sandbox)($|[-_.\d])`)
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

// forksByName returns the folders whose names say that they stand for a cluster.
func forksByName(folders map[*entry][]string) map[string]bool {
	children := map[string]map[string]bool{}
	for _, path := range folders {
		for _, folder := range path {
			if children[filepath.Dir(folder)] == nil {
				children[filepath.Dir(folder)] = map[string]bool{}
			}
			children[filepath.Dir(folder)][folder] = true
		}
	}
	forks, names := map[string]bool{}, map[string]bool{}
	var lone []string
	for parent, siblings := range children {
		holds := holdsClusters.MatchString(filepath.Base(parent))
		chosen := slices.DeleteFunc(tree.Keys(siblings), func(folder string) bool {
			return isShared.MatchString(filepath.Base(folder)) || !holds && !isEnvironment.MatchString(filepath.Base(folder))
		})
		if len(chosen) == 1 && holds {
			lone = append(lone, chosen...)
		}
		for _, folder := range chosen {
			if len(chosen) > 1 {
				forks[folder], names[filepath.Base(folder)] = true, true
			}
		}
	}
	// An only overlay is an alternative to nothing, unless it is named as others are.
	for _, folder := range lone {
		if name := filepath.Base(folder); names[name] || isEnvironment.MatchString(name) || filepath.Base(filepath.Dir(folder)) == "clusters" {
			forks[folder] = true
		}
	}
	return forks
}

// label gives each entry the names of the folders above it that stand for a cluster. Between rivals in one folder, a file does.
func (c *Checkout) label(entries []*entry, rivals map[*entry][]*entry) {
	folders := map[*entry][]string{}
	for _, e := range entries {
		folders[e] = c.foldersOf(e)
	}
	forks := forksByName(folders)
	for _, e := range entries {
		if slices.ContainsFunc(rivals[e], func(rival *entry) bool { return filepath.Dir(rival.Real) == filepath.Dir(e.Real) }) {
			folders[e] = append(folders[e], strings.TrimSuffix(e.Real, filepath.Ext(e.Real)))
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
	joinSynonyms(entries, rivals)
}

var synonyms = map[string]string{"production": "prod", "prd": "prod", "development": "dev", "stage": "staging", "stg": "staging"}

// joinSynonyms takes one team's production for another's prod.
func joinSynonyms(entries []*entry, rivals map[*entry][]*entry) {
	for _, long := range tree.Keys(synonyms) {
		isShort := func(e *entry) bool { return e.label == synonyms[long] }
		if !slices.ContainsFunc(entries, isShort) || slices.ContainsFunc(entries, func(e *entry) bool { return e.label == long && slices.ContainsFunc(rivals[e], isShort) }) {
			continue
		}
		for _, e := range entries {
			if e.label == long {
				e.label = synonyms[long]
			}
		}
	}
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

// rivalsOf pairs the entries of one path that state the same thing. No cluster can have both.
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
			key := claim{exclusiveRef(item), item.Target, e.Argument}
			if item.isEngines() {
				key.target = cmp.Or(FluxTarget(item.Doc.Under("spec")), ArgoTarget(item.Doc), item.Target)
			}
			if key.ref.Name == "" {
				continue
			}
			for _, other := range claims[key] {
				if pair := [2]*entry{e, other.entry}; e != other.entry && !paired[pair] && exclude(e, item, other.entry, other.item) {
					paired[pair], rivals[e], rivals[other.entry] = true, append(rivals[e], other.entry), append(rivals[other.entry], e)
				}
			}
			claims[key] = append(claims[key], claimant{e, item})
		}
	}
	return rivals
}

// exclude reports whether two statements of one name are alternatives.
func exclude(a *entry, first *Item, b *entry, second *Item) bool {
	installs := first.Chart != nil || first.ref.GroupKind() == gitops.HelmRelease.GroupKind() || isApplication(first.ref) || isFluxKustomization(first.ref)
	switch {
	case filepath.Dir(a.Real) == filepath.Dir(b.Real):
		return installs && !reflect.DeepEqual(first.Doc.Value, second.Doc.Value)
	case installs:
		return true
	case first.ref.Namespace == "" && gvk.IsNamespaced(first.ref.GroupKind()) && first.File != second.File: // Each may be sent to its own.
		return false
	}
	return !reflect.DeepEqual(first.Doc.Value, second.Doc.Value)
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

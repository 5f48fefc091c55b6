package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// An applied is an object, release or manifest, as an engine orders it.
type applied struct {
	origin *corbel.Origin
	// release is zero for anything else.
	release corbel.Ref
}

// readOrder turns Flux's dependsOn and Argo CD's waves into edges. What is ordered together becomes a block.
func (a *assembly) readOrder(objects []*object) {
	contents := map[corbel.Ref][]applied{}
	waves := map[corbel.Ref]map[int][]applied{}
	inWave := func(by corbel.Ref, annotated yamldoc.Document, members ...applied) {
		wave := 0
		if stated, found := tree.Get(annotated.Value, "metadata", "annotations", gitops.ArgoWave); found {
			wave, _ = strconv.Atoi(tree.Format(stated)) // Argo CD too takes what is no number for zero.
		}
		if waves[by] == nil {
			waves[by] = map[int][]applied{}
		}
		if len(members) > 0 && by.GroupKind() != gitops.Kustomization.GroupKind() {
			waves[by][wave] = append(waves[by][wave], members...)
		}
	}
	for _, p := range a.parts {
		member := applied{origin: p.origin()}
		if p.release != nil {
			member.release = p.ref()
		}
		contents[p.item.AppliedBy] = append(contents[p.item.AppliedBy], member)
		inWave(p.item.AppliedBy, p.annotated(), member)
	}
	for _, o := range objects {
		if !o.consumed {
			contents[o.item.AppliedBy] = append(contents[o.item.AppliedBy], applied{origin: &o.Origin})
			inWave(o.item.AppliedBy, o.doc, applied{origin: &o.Origin})
		}
	}
	applications, _ := indexOf(objects, gitops.Application.Group, gitops.Application.Kind)
	for _, o := range applications {
		if o.item.AppliedBy != o.Ref() {
			inWave(o.item.AppliedBy, o.doc, contents[o.Ref()]...)
		}
	}
	for _, by := range slices.SortedFunc(maps.Keys(waves), corbel.Ref.Compare) {
		a.addWaves(by, waves[by])
	}

	kustomizations, _ := indexOf(objects, gitops.Kustomization.Group, gitops.Kustomization.Kind)
	for _, o := range kustomizations {
		for _, dependency := range o.doc.At("spec.dependsOn").Items() {
			if first := fluxRef(o, o.Ref().Group, o.GetKind(), dependency); len(contents[first]) > 0 && len(contents[o.Ref()]) > 0 {
				a.Edges = append(a.Edges, corbel.Edge{First: asBlock(first.String(), contents[first]), Then: asBlock(o.Ref().String(), contents[o.Ref()]), Why: "dependsOn"})
			}
		}
	}
}

func (a *assembly) addWaves(by corbel.Ref, waves map[int][]applied) {
	numbers := slices.Sorted(maps.Keys(waves))
	block := func(number int) corbel.Ref {
		return asBlock(strings.TrimSpace(by.String()+" wave "+strconv.Itoa(number)), waves[number])
	}
	var earlier []applied
	for i, number := range numbers {
		if i > 0 {
			a.Edges = append(a.Edges, corbel.Edge{First: block(numbers[i-1]), Then: block(number), Why: "sync-wave"})
		}
		releases := slices.DeleteFunc(slices.Clone(waves[number]), func(member applied) bool { return member.release.Name == "" })
		for _, then := range releases {
			for _, first := range earlier {
				a.Edges = append(a.Edges, corbel.Edge{First: first.release, Then: then.release, Why: "sync-wave"})
			}
		}
		if len(releases) > 0 {
			earlier = releases
		}
	}
}

func asBlock(name string, members []applied) corbel.Ref {
	for _, member := range members {
		if !slices.Contains(member.origin.Blocks, name) {
			member.origin.Blocks = append(member.origin.Blocks, name)
		}
	}
	return corbel.BlockRef(name)
}

// guardOf says why an object is retained, if an engine's annotation says that it is.
func guardOf(doc yamldoc.Document) string {
	metadata := tree.As[tree.Map](doc.Value, "metadata")
	switch {
	case cmp.Or(tree.As[string](metadata, "annotations", gitops.FluxPrune), tree.As[string](metadata, "labels", gitops.FluxPrune)) == gitops.Disabled:
		return "Flux is told not to prune it"
	case strings.Contains(tree.As[string](metadata, "annotations", gitops.ArgoOptions), "Prune=false"):
		return "Argo CD is told not to prune it"
	}
	return ""
}

package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var fluxDependsOn = rule.Rule{
	ID:       "fleet/flux-depends-on",
	Severity: rule.Error,
	Doc: `A HelmRelease or Kustomization waits for something that will never be ready.

Its dependsOn closes a cycle, or names what is not there. It can name only its own kind, and without a namespace only its own namespace. What the input merely lacks is an error only with --complete.`,
	Run: func(p *rule.Pass) {
		all, byName := fluxReconcilers(p), map[string][]corbel.Object{}
		for _, o := range all {
			byName[o.GetName()] = append(byName[o.GetName()], o)
		}
		// Two objects of one name are for different clusters or namespaces, and their edges do not add up.
		unique := func(ref corbel.Ref) bool {
			return len(slices.DeleteFunc(slices.Clone(byName[ref.Name]), func(o corbel.Object) bool { return o.Ref() != ref })) == 1
		}
		waits := map[corbel.Ref][]fluxWait{}
		for _, o := range all {
			for i, item := range tree.As[[]any](o.Object, "spec", "dependsOn") {
				wait := fluxWait{of: o, at: corbel.Path(fmt.Sprintf("spec.dependsOn[%d]", i)), on: o.Ref()}
				wait.on.Name, wait.on.Namespace = tree.As[string](item, "name"), cmp.Or(tree.As[string](item, "namespace"), o.GetNamespace())
				if wait.on.Name == "" || fillsIn(wait.on.Name) {
					continue
				}
				wait.checkTarget(p, byName[wait.on.Name])
				// An expression may hold of an object that is not ready.
				if unique(o.Ref()) && unique(wait.on) && tree.As[string](item, "readyExpr") == "" {
					waits[o.Ref()] = append(waits[o.Ref()], wait)
				}
			}
		}
		reportFluxCycles(p, all, waits)
	},
}

func fluxReconcilers(p *rule.Pass) []corbel.Object {
	return slices.Concat(p.Objects(gitops.HelmRelease.GroupKind()), p.Objects(gitops.Kustomization.GroupKind()))
}

// A fluxWait is one item of a dependsOn.
type fluxWait struct {
	of corbel.Object
	at corbel.Path
	on corbel.Ref
}

const neverReconciles = "Flux waits for it forever, and applies nothing"

func (w fluxWait) checkTarget(p *rule.Pass, namesakes []corbel.Object) {
	if slices.ContainsFunc(namesakes, func(o corbel.Object) bool {
		return o.GetKind() == w.on.Kind && mayShare(o.GetNamespace(), w.on.Namespace)
	}) {
		return
	}
	finding := rule.Finding{
		At: rule.At(w.of, w.at), Message: fmt.Sprintf("%s is not in the input", w.on), Why: neverReconciles, Fix: "add it, or correct the name",
	}
	for _, o := range namesakes {
		switch {
		case o.Ref() == w.of.Ref():
			continue
		case o.GetKind() == w.on.Kind && (p.Complete() || w.on.Namespace == w.of.GetNamespace()):
			finding.Fix = "if you mean that one, give it the namespace " + o.GetNamespace()
		// A Kustomization's folder often holds a HelmRelease of its name, and may not have been read.
		case o.GetKind() != w.on.Kind && mayShare(o.GetNamespace(), w.on.Namespace) && (p.Complete() || o.GetKind() == gitops.HelmRelease.Kind):
			finding.Fix = fmt.Sprintf("a %s can depend only on another; name one, or order the Kustomizations that hold the two", w.on.Kind)
		default:
			continue
		}
		finding.Related = []rule.Related{rule.At(o, "metadata.name").Note("this has the name")}
	}
	if !p.Complete() && finding.Related == nil {
		p.Lacks(lacksWholeCluster)
		return
	}
	certainOnlyIfComplete(p, finding)
}

func reportFluxCycles(p *rule.Pass, all []corbel.Object, waits map[corbel.Ref][]fluxWait) {
	var path []string
	depth, done := map[corbel.Ref]int{}, map[corbel.Ref]bool{}
	var visit func(corbel.Ref)
	visit = func(ref corbel.Ref) {
		depth[ref], path = len(path), append(path, ref.Name)
		for _, wait := range waits[ref] {
			if start, seen := depth[wait.on]; !seen {
				visit(wait.on)
			} else if !done[wait.on] {
				p.Report(rule.Finding{
					At: rule.At(wait.of, wait.at), Message: fmt.Sprintf("dependsOn closes a cycle: %s -> %s", strings.Join(path[start:], " -> "), wait.on.Name),
					Why: "each waits for the next, so Flux applies none of them", Fix: "remove one of the dependencies",
				})
			}
		}
		done[ref], path = true, path[:len(path)-1]
	}
	for _, o := range all {
		if !done[o.Ref()] {
			visit(o.Ref())
		}
	}
}

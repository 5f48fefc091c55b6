package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/nearest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var namespaceTypo = rule.Rule{
	ID:       "fleet/namespace-typo",
	Severity: rule.Warning,
	Doc: `A namespace runs nothing, and its name is a slip away from one that does.

A bundle creates each namespace that it names, so a mistyped one is accepted, and its labels, policies and routes hold for no pod. Istio's policies in "istio", for "istio-system", count too.`,
	Run: func(p *rule.Pass) {
		running := runningIn(p.Input)
		names, root := tree.Keys(running), mesh.RootNamespace(p.Input)
		held := heldBy(p.Input)
		for _, name := range tree.Keys(held) {
			if running[name] || name == root || name == "default" || gateway.IsVariable(name) || gateway.MayBeMade(p.Input, name) {
				continue
			}
			object := held[name]
			meant, slip := nearest.Slip(name, slices.DeleteFunc(slices.Clone(names), func(other string) bool { return isAffixed(name, other) }))
			if name+"-system" == root && running[root] && object.Ref().Group == mesh.SecurityGroup {
				meant, slip = root, true
			}
			if !slip {
				continue
			}
			finding := rule.Finding{
				At: rule.At(object, "metadata.namespace"), Message: fmt.Sprintf("namespace %s runs nothing; did you mean %q?", name, meant),
				Why: fmt.Sprintf("what is said of it does not hold for the pods of %s", meant), Fix: "correct the name",
			}
			if object.Ref().GroupKind() == gvk.Namespace {
				finding.At = rule.At(object, "metadata.name")
			}
			p.Report(finding)
		}
	},
}

// runningIn returns the namespaces that have pods, or that an engine installs something in.
func runningIn(in *rule.Input) map[string]bool {
	running := map[string]bool{}
	for _, w := range workload.All(in) {
		running[w.Namespace.Name] = true
	}
	for _, release := range in.Releases() {
		running[release.Namespace] = true
	}
	for _, object := range in.All() {
		switch ref := object.Ref(); {
		case ref.GroupKind() == gvk.Gateway:
			running[ref.Namespace] = true
		case ref.Group == "argoproj.io":
			running[tree.As[string](object.Object, "spec", "destination", "namespace")] = true
		case strings.HasSuffix(ref.Group, ".toolkit.fluxcd.io"):
			running[tree.As[string](object.Object, "spec", "targetNamespace")] = true
		}
	}
	return running
}

// isAffixed reports whether two names differ at the start or the end of a word, as "prod" and "nprod" do on purpose.
func isAffixed(a, b string) bool {
	return slices.EqualFunc(strings.Split(a, "-"), strings.Split(b, "-"), func(x, y string) bool {
		if len(x) > len(y) {
			x, y = y, x
		}
		return strings.HasPrefix(y, x) || strings.HasSuffix(y, x)
	})
}

// heldBy returns the most telling object of each namespace: one of Istio's policies, anything else in it, or itself.
func heldBy(in *rule.Input) map[string]corbel.Object {
	held := map[string]corbel.Object{}
	for _, object := range in.All() {
		ref := object.Ref()
		if _, has := held[ref.Namespace]; ref.Namespace != "" && (!has || ref.Group == mesh.SecurityGroup) {
			held[ref.Namespace] = object
		}
	}
	for _, namespace := range in.Objects(gvk.Namespace) {
		if _, has := held[namespace.GetName()]; !has {
			held[namespace.GetName()] = namespace
		}
	}
	return held
}

var vclusterSharedNamespace = rule.Rule{
	ID:       "fleet/vcluster-shared-namespace",
	Severity: rule.Warning,
	Doc: `A vCluster is in a namespace that has workloads of the host.

All the tenant's pods run in that namespace. Jobs, and workloads that are named or labelled after the tenant, are taken to be its helpers. Tenants on private nodes are left out.`,
	Run: eachTenant(func(p *rule.Pass, t vcluster.Tenant) {
		if !t.Placed() || !t.PrivateNodes().Off() {
			return
		}
		for _, w := range mesh.WorkloadsOf(p.Input).ByNamespace[t.Namespace] {
			own := strings.HasPrefix(w.Object.GetName(), t.Name) || w.Pod.Labels["release"] == t.Name || w.Pod.Labels[vcluster.ManagedBy] != ""
			if !own && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, w.Object.GetKind()) {
				p.Report(rule.Finding{
					At: rule.AtValue(t.Release, ""), Message: fmt.Sprintf("tenant %s shares its namespace with %s", t.Name, w.Object.Ref()),
					Why: "the tenant's pods get all that is granted to the namespace, and the two share its policies and its quota",
					Fix: "give the tenant a namespace of its own", Related: []rule.Related{rule.At(w.Object, "").Note("the host's workload")},
				})
				return
			}
		}
	}),
}

package gateway

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// EnvoyGroup holds Envoy Gateway's own kinds.
const EnvoyGroup = "gateway.envoyproxy.io"

// A Target is one thing that a policy attaches to.
type Target struct {
	Policy  corbel.Object
	Path    corbel.Path
	To      corbel.Ref
	Section string
}

// Policies are the input's, of whatever implementation.
type Policies struct {
	// All are oldest first.
	All      []Target
	byTarget map[corbel.Ref][]Target
}

// PoliciesOf finds what attaches to Gateway API's objects and to Services.
func PoliciesOf(in *rule.Input) *Policies {
	return rule.Shared(in, func(in *rule.Input) *Policies {
		p := &Policies{byTarget: map[corbel.Ref][]Target{}}
		for _, object := range in.All() {
			if kind := object.GetKind(); strings.HasSuffix(kind, "Policy") || kind == "RequestAuthentication" {
				p.All = append(p.All, targetsOf(in, object)...)
			}
		}
		slices.SortStableFunc(p.All, func(a, b Target) int { return ByAge(a.Policy, b.Policy) })
		for _, target := range p.All {
			p.byTarget[target.To] = append(p.byTarget[target.To], target)
		}
		return p
	})
}

func targetsOf(in *rule.Input, policy corbel.Object) (targets []Target) {
	add := func(path string, ref any) {
		if to := gatewayref.Resolve(ref, gvk.Service, policy.GetNamespace()); to.Name != "" && (to.Group == gvk.GatewayGroup || to.GroupKind() == gvk.Service) {
			targets = append(targets, Target{Policy: policy, Path: corbel.Path(path), To: to, Section: tree.As[string](ref, "sectionName")})
		}
	}
	add("spec.targetRef", tree.As[tree.Map](policy.Object, "spec", "targetRef"))
	for i, ref := range tree.As[[]any](policy.Object, "spec", "targetRefs") {
		add(fmt.Sprintf("spec.targetRefs[%d]", i), ref)
	}
	for i, written := range tree.As[[]any](policy.Object, "spec", "targetSelectors") {
		var spec metav1.LabelSelector
		_ = tree.Decode(written, &spec) // The schema rules report a malformed one.
		selector, err := metav1.LabelSelectorAsSelector(&spec)
		for _, object := range in.Objects(gatewayref.Resolve(written, gvk.Gateway, "").GroupKind()) {
			if err == nil && object.GetNamespace() == policy.GetNamespace() && selector.Matches(labels.Set(object.GetLabels())) {
				targets = append(targets, Target{Policy: policy, Path: corbel.Path(fmt.Sprintf("spec.targetSelectors[%d]", i)), To: object.Ref()})
			}
		}
	}
	return targets
}

// On returns the policies of an object: those of one section, then those of all of it.
func (p *Policies) On(ref corbel.Ref, section string) (found []Target) {
	for _, wanted := range slices.Compact([]string{section, ""}) {
		for _, target := range p.byTarget[ref] {
			if target.Section == wanted {
				found = append(found, target)
			}
		}
	}
	return found
}

// Above returns the policies of a listener and of what holds it, narrowest first.
func (p *Policies) Above(l *Listener) []Target {
	found := p.On(l.Owner.Ref(), string(l.Name))
	if g := l.Owner.Gateway; g != nil && &g.Owner != l.Owner {
		found = append(found, p.On(g.Ref(), "")...)
	}
	return found
}

// Replaces reports whether a policy leaves nothing of one that comes after it in order of narrowness.
// Patches add up.
func (t Target) Replaces(wider Target) bool {
	ours, theirs := t.Policy.Ref(), wider.Policy.Ref()
	merges := tree.As[string](t.Policy.Object, "spec", "mergeType") != "" && t.To != wider.To
	return ours.Group == EnvoyGroup && ours.Kind != "EnvoyPatchPolicy" && ours.GroupKind() == theirs.GroupKind() && ours != theirs && !merges
}

package mesh

import (
	"slices"
	"strconv"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// The modes of mutual TLS.
const (
	Strict     = "STRICT"
	Permissive = "PERMISSIVE"
	Disabled   = "DISABLE"
)

// A Setting is a field of an object, with its value. Object is zero for a default.
type Setting struct {
	Value  string
	Object corbel.Object
	Path   corbel.Path
}

// At is where it is written.
func (s Setting) At() rule.Location { return rule.At(s.Object, s.Path) }

func settingAt(object corbel.Object, steps ...string) Setting {
	return Setting{Value: tree.As[string](object.Object, steps...), Object: object, Path: corbel.Path(tree.Join(steps...))}
}

// MutualTLS returns the mode of one of a workload's ports: the port's own, the
// workload's, its namespace's or the mesh's. Of two at one level the older holds.
func MutualTLS(in *rule.Input, w *workload.Workload, port int32) Setting {
	type byNamespace map[string][]Subject
	policies := rule.Shared(in, func(in *rule.Input) byNamespace {
		policies := byNamespace{}
		for _, object := range slices.SortedStableFunc(slices.Values(in.Objects(PeerAuthentication)), byAge) {
			policies[object.GetNamespace()] = append(policies[object.GetNamespace()], SubjectOf(object))
		}
		return policies
	})
	var settings []Setting
	own, root := policies[w.Namespace.Name], RootNamespace(in)
	// Istio ignores one with a selector in the root namespace.
	if i := slices.IndexFunc(own, func(s Subject) bool { return s.Labels != nil && s.Selects(w, w.Namespace.Name) }); i >= 0 && w.Namespace.Name != root {
		settings = append(settings, settingAt(own[i].Object, "spec", "portLevelMtls", strconv.Itoa(int(port)), "mode"), settingAt(own[i].Object, "spec", "mtls", "mode"))
	}
	for _, wide := range [][]Subject{own, policies[root]} {
		if i := slices.IndexFunc(wide, func(s Subject) bool { return s.Labels == nil }); i >= 0 {
			settings = append(settings, settingAt(wide[i].Object, "spec", "mtls", "mode"))
		}
	}
	if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Value != "" && s.Value != "UNSET" }); i >= 0 {
		return settings[i]
	}
	return Setting{Value: Permissive}
}

func byAge(a, b corbel.Object) int {
	if byTime := a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time); byTime != 0 {
		return byTime
	}
	return a.Ref().Compare(b.Ref())
}

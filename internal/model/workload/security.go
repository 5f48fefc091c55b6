package workload

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// EnforceLabel holds a namespace's Pod Security level.
const EnforceLabel = "pod-security.kubernetes.io/enforce"

// Enforced returns the namespace's Pod Security level, and whether that refuses privileges.
func (n Namespace) Enforced(in *rule.Input) (level string, at rule.Location, refuses bool) {
	if !n.Defined {
		return "", at, false
	}
	level, at = n.Labels[EnforceLabel], rule.At(n.Object, corbel.Path(tree.Join("metadata", "labels", EnforceLabel)))
	if level == "" && cluster.Of(in).Distribution == corbel.Talos && n.Name != "kube-system" {
		level = "baseline"
	}
	return level, at, level == "baseline" || level == "restricted"
}

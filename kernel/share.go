package kernel

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// shared is what one tuning tells the others.
type shared struct {
	settings
	pool string
	// running says that a DaemonSet writes the kernel's settings, at no fixed time.
	running bool
}

func (shared) Need() string { return "its nodes and kube-proxy to keep their settings" }

// shareNodes refuses a value that another tuning of the same nodes would undo. Only a pool's
// boot-time settings may differ from those for all nodes, as they are sure to be read later.
func (p *plan) shareNodes(others []corbel.Declared[shared]) {
	pool := p.tuning.Pool
	for _, other := range others {
		if other.Need.pool != "" && other.Need.pool != pool {
			continue // It is of other nodes, or of some of these and then judges for both.
		}
		for _, s := range other.Need.where(onNode) {
			i := p.index(s.Place, s.Name)
			races := DaemonSet{}.carries(s.Setting) && (other.Need.running || p.tuning.isRunning())
			switch {
			case i < 0 || p.settings[i].Value == s.Value:
			case s.Name == allowList:
				p.allow(tree.Texts(s.typed), "the list replaces that of "+other.By+", so it has those too")
			case races || other.Need.pool == pool:
				p.errs.Invalid(field.NewPath("Pool"), s.Name, "it is %s here and %s in %s, which tunes the same nodes; set it in one, or keep them to different pools",
					p.settings[i].Value, s.Value, other.By)
			}
		}
	}
}

// checkMaxPods holds the kubelet's limit to that of each pool, by which addresses are planned and checked.
func (p *plan) checkMaxPods(others []corbel.Declared[shared]) {
	own := int(p.tuning.Kubelet.MaxPods)
	for _, pool := range p.facts.NodePools {
		overridden := slices.ContainsFunc(others, func(other corbel.Declared[shared]) bool {
			return other.Need.pool == pool.Name && other.Need.index(Kubelet, "maxPods") >= 0
		})
		tuned := p.tuning.Pool == pool.Name || p.tuning.Pool == "" && !overridden
		if tuned && own != 0 && pool.MaxPods != 0 && own != pool.MaxPods {
			p.errs.Invalid(field.NewPath("Kubelet", "MaxPods"), own, "the pool %s has MaxPods %d in Cluster.NodePools; make them agree", pool.Name, pool.MaxPods)
		}
	}
}

// shareProxy has every tuning write the same for kube-proxy: the highest minimum, and all else that any sets.
func (p *plan) shareProxy(others []corbel.Declared[shared]) {
	if len(p.in(KubeProxy)) == 0 {
		return
	}
	at, sized := field.NewPath("KubeProxy"), p.index(KubeProxy, conntrackFloor) >= 0
	for _, other := range others {
		for _, s := range other.Need.in(KubeProxy) {
			s.Why = "" // That tuning gives it.
			switch i := p.index(KubeProxy, s.Name); {
			case i < 0 && sized && s.Name == conntrackPerCore && s.Value == "0":
				p.errs.Invalid(at, s.Name, "it is 0 in %s, so the cluster's one kube-proxy would pass over the size that is set here; set it to 0 here too", other.By)
			case i < 0:
				p.settings = append(p.settings, s)
			case s.Name == conntrackFloor && sysctl.Number(s.Value) > sysctl.Number(p.settings[i].Value):
				p.settings[i] = s
			case s.Name != conntrackFloor && s.Value != p.settings[i].Value:
				p.errs.Invalid(at, s.Name, "it is %s here and %s in %s, but the cluster has one kube-proxy; make them agree", p.settings[i].Value, s.Value, other.By)
			}
		}
	}
}

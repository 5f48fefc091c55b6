package kernel

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// Tuning is the settings of some nodes. It also loads the modules that other blocks
// need. What you write wins over a profile. Removing it reverts nothing until a node
// reboots without it.
type Tuning struct {
	// Name tells apart several tunings of one pool, in the names of what they make. Empty means Pool.
	Name string
	// Pool names the cluster's node pool to tune. Empty means every Linux node.
	Pool string
	// Profile computes settings from the workload. Nil means none, and [Profiles] is several.
	Profile Profile
	// PodNetwork says whose network namespace gets the sysctls of which each has its own. With
	// none, a profile's are left out, and one in Sysctls is an error.
	PodNetwork PodNetwork

	// Sysctls each go where they take effect: on the node, on pods, or into kube-proxy's settings.
	Sysctls map[string]string
	// Modules are loaded before the sysctls are set.
	Modules []string
	// HugePages are set aside before the kubelet starts.
	HugePages HugePages
	// THP is when the kernel uses huge pages unasked. Empty leaves it alone.
	THP THP
	// Kubelet is laid over the nodes' own settings. A field left zero changes nothing.
	// MaxPods must agree with the pool's, if that states one.
	Kubelet kubeletv1beta1.KubeletConfiguration
	// KubeProxy is the same for kube-proxy, whose settings hold for the whole cluster.
	KubeProxy proxyv1alpha1.KubeProxyConfiguration

	// Via is how the settings reach the nodes. Each delivery takes all that it can,
	// and a setting that none can take is an error. Empty means a [DaemonSet].
	Via []Delivery
}

// PodNetwork is where the tuned workload has its network.
type PodNetwork string

const (
	// OwnNetwork pods carry those sysctls themselves: see [Tuning.PodSysctls]. The kubelet is told to allow them.
	OwnNetwork PodNetwork = "own"
	// HostNetwork pods get them from the node.
	HostNetwork PodNetwork = "host"
)

// HugePages counts the pages of each size. They come out of the memory that other pods can have.
type HugePages struct {
	Of2Mi, Of1Gi int
}

// THP is a mode of transparent huge pages.
type THP string

// The modes.
const (
	THPAlways  THP = "always"
	THPAdvised THP = "madvise"
	THPNever   THP = "never"
)

var _ corbel.Declarer = Tuning{}

// String names the block after its pool.
func (t Tuning) String() string {
	return strings.TrimSpace("kernel.Tuning " + cmp.Or(t.Name, t.Pool))
}

// Settings returns all that the tuning sets on a cluster, each with its place and its
// reason. It lacks the modules that other blocks need.
func (t Tuning) Settings(facts corbel.Facts) ([]Setting, error) {
	p := t.plan(facts, nil)
	if err := p.errs.Err(); err != nil {
		return nil, err
	}
	settings := make([]Setting, len(p.settings))
	for i, s := range p.settings {
		settings[i] = s.Setting
	}
	return settings, nil
}

// Declare offers to load any kernel module, and shows its settings to other tunings.
func (t Tuning) Declare(d *corbel.Declaration) {
	if t.carries(Setting{Place: Module}) {
		d.Provide(need.KernelModule{})
	}
	if own := t.plan(d.Facts(), nil).settings; len(own) > 0 {
		d.Want(shared{settings: own, pool: t.Pool, running: t.isRunning()})
	}
}

// Render adds what each delivery makes, or nothing if there is nothing to set.
func (t Tuning) Render(s *corbel.Scope) error {
	p := t.plan(s.Facts(), corbel.Demands[need.KernelModule](s))
	others := corbel.Demands[shared](s)
	p.shareNodes(others)
	p.shareProxy(others)
	p.checkMaxPods(others)
	parcels := p.deliver()
	if err := p.errs.Err(); err != nil {
		return err
	}
	var errs []error
	for _, parcel := range parcels {
		switch reasons := parcel.settings.reasons(); {
		case parcel.object != nil:
			errs = append(errs, s.Add(parcel.object, reasons...))
		case parcel.amendment != nil:
			errs = append(errs, s.Amend(*parcel.amendment, reasons...))
		default:
			errs = append(errs, s.AddNodeFile(parcel.file, reasons...))
		}
	}
	return errors.Join(errs...)
}

func (t Tuning) deliveries() []Delivery {
	if len(t.Via) == 0 {
		return []Delivery{DaemonSet{}}
	}
	return slices.DeleteFunc(slices.Clone(t.Via), func(via Delivery) bool { return valid.IsNil(via) })
}

func (t Tuning) isRunning() bool { return slices.ContainsFunc(t.deliveries(), is[DaemonSet]) }

// nodes returns the pool. With none named, it holds what is true of a cluster's only one.
func (t Tuning) nodes(errs *valid.Errors, pools []corbel.NodePool) corbel.NodePool {
	var names []string
	for _, pool := range pools {
		if t.Pool == "" && len(pools) == 1 {
			pool.Labels = nil
			return pool
		}
		if pool.Name == t.Pool {
			return pool
		}
		names = append(names, pool.Name)
	}
	if t.Pool != "" {
		errs.Invalid(field.NewPath("Pool"), t.Pool, "the cluster's pools are %q; name one, or add this one to Cluster.NodePools", names)
	}
	return corbel.NodePool{}
}

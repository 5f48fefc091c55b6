// Package node says what the input does to its nodes' kernels, kubelets and kube-proxy.
package node

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Nodes are some of a cluster's. The zero value is all of them.
type Nodes struct {
	// Pool is a declared pool's name, and Labels are what its nodes, or a selector's, have.
	Pool   string
	Labels labels.Set
	// Unknown says that they are some, and nothing says which.
	Unknown bool
	OS      corbel.NodeOS
}

// IsAll reports whether they are every node.
func (n Nodes) IsAll() bool { return !n.Unknown && n.Pool == "" && len(n.Labels) == 0 }

// Covers reports whether they are known to include all of some others.
func (n Nodes) Covers(other Nodes) bool {
	return n.IsAll() || !n.Unknown && (n.Pool != "" && n.Pool == other.Pool ||
		len(n.Labels) > 0 && n.Labels.AsSelectorPreValidated().Matches(other.Labels))
}

// Apart reports whether no node is known to be among both.
func (n Nodes) Apart(other Nodes) bool {
	return n.Pool != "" && other.Pool != "" && n.Pool != other.Pool || labels.Conflicts(n.Labels, other.Labels)
}

// Meets reports whether a node is known to be among both.
func (n Nodes) Meets(other Nodes) bool { return n.Covers(other) || other.Covers(n) }

// Machines returns the Linux machines that are known to be among them.
func (n Nodes) Machines(in *rule.Input) []cluster.Machines {
	return slices.DeleteFunc(slices.Clone(cluster.Of(in).Machines), func(m cluster.Machines) bool {
		return m.IsWindows() || m.ComputeType() == cluster.Fargate || !n.Covers(Among(m))
	})
}

// Among returns the nodes that some machines are.
func Among(m cluster.Machines) Nodes { return Nodes{Pool: m.Pool, Labels: m.Labels, OS: m.OS} }

// Running returns the nodes that a pod may run on.
func Running(pod corev1.PodSpec) Nodes {
	selector := labels.Merge(pod.NodeSelector, nil)
	delete(selector, corev1.LabelOSStable)
	return Nodes{Labels: selector, Unknown: narrows(pod.Affinity) || pod.NodeName != ""}
}

// narrows reports whether an affinity asks for more than Linux, and no Fargate.
func narrows(affinity *corev1.Affinity) bool {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	return !slices.ContainsFunc(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchFields) == 0 && !slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			linux := e.Key == corev1.LabelOSStable && e.Operator == corev1.NodeSelectorOpIn && slices.Contains(e.Values, "linux")
			noFargate := e.Key == cluster.ComputeTypeLabel && e.Operator == corev1.NodeSelectorOpNotIn && slices.Equal(e.Values, []string{cluster.Fargate})
			return !linux && !noFargate
		})
	})
}

func poolNamed(in *rule.Input, name string) Nodes {
	pools := in.Facts().NodePools
	for _, pool := range pools {
		if len(pools) == 1 && (name == "" || name == pool.Name) {
			return Nodes{OS: pool.OS}
		}
		if pool.Name == name {
			return Nodes{Pool: name, Labels: pool.Labels, OS: pool.OS}
		}
	}
	return Nodes{Pool: name}
}

// A Setup is what one DaemonSet, node class or pool's files do.
type Setup struct {
	Nodes
	At      rule.Location
	Sysctls []Sysctl
	Modules []string
	// Sysfs has the values of files below /sys.
	Sysfs map[string]string
	// ForHostPods says that it tunes the node's own network namespace on purpose.
	ForHostPods bool
	// Tuner is the DaemonSet, if it is one.
	Tuner *corbel.Object
	// Serves says that its pod runs a program of its own, beside what sets the sysctls.
	Serves bool
	// LoadsMore says that it may load modules that are not listed.
	LoadsMore bool

	kubelets, proxies []Config
	writes            int
}

// A Sysctl is a value that is written.
type Sysctl struct {
	Name, Value string
	At          rule.Location
	// File is the name in sysctl.d, if it is in one, and Optional says that a failure is passed over.
	File     string
	Optional bool
	// Confined says that a container writes it with no privilege, and OwnNetwork in its pod's network namespace.
	Confined, OwnNetwork bool
}

// OnNode returns the sysctls that reach the node.
func (s *Setup) OnNode() []Sysctl {
	return slices.DeleteFunc(slices.Clone(s.Sysctls), func(w Sysctl) bool { return w.OwnNetwork && sysctl.InNetwork(w.Name) })
}

// Get returns what it leaves in a key of the node.
func (s *Setup) Get(name string) (Sysctl, bool) {
	for _, w := range s.OnNode() {
		if w.Name == name {
			return w, true
		}
	}
	return Sysctl{}, false
}

// A Config is a configuration of the kubelet or of kube-proxy.
type Config struct {
	Nodes
	// Written is what the input says, and Fields that laid over what the nodes are known to have.
	Written, Fields tree.Map
	// Whole says that what Fields lacks has the program's own default.
	Whole bool
	// Merges says that its tables add to those of a file below it.
	Merges bool
	// Made is the distribution whose own configuration it patches, if its form says so.
	Made corbel.Distribution
	// Setup is what it is a part of.
	Setup *Setup
	// At locates a field.
	At func(field string) rule.Location
}

// Get returns a field.
func (c Config) Get(field string) chart.Value {
	value, _ := tree.Get(c.Fields, tree.Split(field)...)
	_, set := tree.Get(c.Written, tree.Split(field)...)
	return chart.Value{Value: value, Known: value != nil || c.Whole, Set: set, At: c.At(field)}
}

// A place is a text of the input, in which what is read from it can be found again.
type place struct {
	// object is nil for a NodeFile.
	object *corbel.Object
	steps  []string
	whole  rule.Location
	text   string
}

func textAt(object corbel.Object, steps ...string) place {
	return place{object: &object, steps: steps, text: tree.As[string](object.Object, steps...)}
}

func (p place) line(number int) rule.Location {
	if p.object == nil {
		return p.whole
	}
	at := rule.At(*p.object, corbel.Path(tree.Join(tree.Child(p.steps, strconv.Itoa(number))...)))
	at.Field = corbel.Path(tree.Join(p.steps...))
	return at
}

// find returns the last line that has some text and is no comment, or else the first.
func (p place) find(needle string) rule.Location {
	found := 0
	for i, line := range strings.Split(p.text, "\n") {
		if strings.Contains(line, needle) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			found = i
		}
	}
	at := p.line(found)
	if p.object == nil {
		at.Field = corbel.Path(needle)
	}
	return at
}

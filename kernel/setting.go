package kernel

import (
	"slices"
	"strings"
	"unicode"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Setting is one value of a [Tuning].
type Setting struct {
	Place Place `json:"place"`
	// Name is a sysctl, a module, a path below /sys, or a field such as "conntrack.min".
	Name string `json:"name"`
	// Value is empty for a module.
	Value string `json:"value,omitempty"`
	// Why is empty for one that is as you wrote it.
	Why string `json:"why,omitempty"`
}

// A Place is where a [Setting] takes effect.
type Place string

// The places.
const (
	Module     Place = "module"
	NodeSysctl Place = "sysctl"
	Sysfs      Place = "sysfs"
	Kubelet    Place = "kubelet"
	KubeProxy  Place = "kube-proxy"
	PodSysctl  Place = "pod"
	// LeftOut is for one that would do nothing, or harm. Its Why says which.
	LeftOut Place = "left out"
)

var places = []Place{Module, NodeSysctl, Sysfs, Kubelet, KubeProxy, PodSysctl, LeftOut}

// beforeKubelet reports whether a setting is one that the kubelet reads only as it starts.
func (s Setting) beforeKubelet() bool {
	return s.Name == sysctl.HugePages || s.Name == sysctl.GiantPagesFile
}

func (s Setting) ofKernel() bool {
	return s.Place == Module || s.Place == NodeSysctl || s.Place == Sysfs
}

// note returns the reason as a line of comment, or "".
func (s Setting) note() string {
	if s.Why == "" {
		return ""
	}
	return "# " + strings.Join(strings.FieldsFunc(s.Why, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' }), " ") + "\n"
}

type setting struct {
	Setting
	// typed is Value as a configuration has it.
	typed any
	// profile or block asked for it. With neither it is the user's, or follows from other settings.
	profile, block string
}

type settings []setting

func (all settings) where(keep func(Setting) bool) settings {
	return slices.DeleteFunc(slices.Clone(all), func(s setting) bool { return !keep(s.Setting) })
}

func (all settings) in(place Place) settings {
	return all.where(func(s Setting) bool { return s.Place == place })
}

func (all settings) index(place Place, name string) int {
	return slices.IndexFunc(all, func(s setting) bool { return s.Place == place && s.Name == name })
}

func (all settings) value(place Place, name string) string {
	if i := all.index(place, name); i >= 0 {
		return all[i].Value
	}
	return ""
}

// config nests the fields of a place as its configuration file has them.
func (all settings) config(place Place) tree.Map {
	config := tree.Map{}
	for _, s := range all.in(place) {
		tree.Set(config, tree.Split(s.Name), s.typed)
	}
	return config
}

func (all settings) reasons() (reasons []corbel.Adaptation) {
	for _, s := range all {
		path, value := tree.Join(string(s.Place), s.Name), s.typed
		switch s.Place {
		case Module:
			path, value = "modules", s.Name
		case NodeSysctl:
			path = tree.Join("sysctls", s.Name)
		case Kubelet, KubeProxy:
			path = string(s.Place) + "." + s.Name
		}
		if s.Why != "" {
			reason := corbel.Computed(corbel.Path(path), value, corbel.Cause{By: s.block, Why: s.Why})
			if s.Name == allowList {
				reason = reason.Widening()
			}
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

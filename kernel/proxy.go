package kernel

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

const (
	conntrackFloor   = "conntrack.min"
	conntrackPerCore = "conntrack.maxPerCore"
)

// proxyOwnsConntrack reports whether kube-proxy is known to write those sysctls, from settings that a user can change.
func (p *plan) proxyOwnsConntrack() bool {
	mode, made := p.facts.Network.KubeProxy, p.facts.Distribution
	return mode != "" && mode != corbel.NoKubeProxy && (made == "" || made == corbel.Kubeadm || made == corbel.EKS)
}

func (p *plan) placeInProxy() {
	mode := p.facts.Network.KubeProxy
	switch own := corbel.KubeProxy(p.value(KubeProxy, "mode")); {
	case mode == corbel.NoKubeProxy && len(p.in(KubeProxy)) > 0:
		p.errs.Invalid(field.NewPath("KubeProxy"), field.OmitValueType{}, "the cluster runs no kube-proxy; remove these settings")
	case mode != "" && own != "" && own != mode:
		p.errs.Invalid(field.NewPath("KubeProxy", "Mode"), own, "Network.KubeProxy says %s; make them agree", mode)
	}
	if !p.proxyOwnsConntrack() {
		return
	}
	for _, name := range tree.Keys(sysctl.OfKubeProxy) {
		i, key := p.index(NodeSysctl, name), "conntrack."+sysctl.OfKubeProxy[name]
		if i < 0 || name == sysctl.Conntrack && p.value(KubeProxy, conntrackPerCore) == "0" || p.value(KubeProxy, key) == "0s" {
			continue
		}
		s := p.settings[i]
		p.settings = slices.Delete(p.settings, i, i+1)
		if s.profile == "" && p.index(KubeProxy, key) >= 0 {
			p.errs.Invalid(field.NewPath("Sysctls").Key(name), s.Value, "KubeProxy sets it too, as %s; keep one", key)
		}
		why := strings.TrimPrefix(s.Why+"; kube-proxy writes "+name+" each time that it starts", "; ")
		if number := sysctl.Number(s.Value); name == sysctl.Conntrack {
			p.setFloor(number, why)
		} else {
			p.set(KubeProxy, key, (time.Duration(number) * time.Second).String(), why)
		}
	}
}

func (p *plan) setFloor(entries int64, why string) {
	p.set(KubeProxy, conntrackFloor, entries, why)
	// kube-proxy sizes the buckets by itself.
	p.settings = slices.DeleteFunc(p.settings, func(s setting) bool { return s.Name == sysctl.Buckets && s.profile != "" })
	if known := p.facts.Kubernetes; entries > nodemath.ConntrackCap && (known == "" || version.AtLeast(known, "1.36")) {
		p.set(KubeProxy, conntrackPerCore, int64(1), fmt.Sprintf("from 1.36 a node of many cores would get %d entries, whatever the minimum", nodemath.ConntrackCap))
	}
}

// proxySettings are one tuning's part of what is the same for every pool.
type proxySettings struct{ settings }

func (proxySettings) Need() string { return "kube-proxy to have its settings" }

// shareProxy has every tuning write the same for kube-proxy: the highest minimum, and all else that any sets.
func (p *plan) shareProxy(others []corbel.Declared[proxySettings]) {
	if len(p.in(KubeProxy)) == 0 {
		return
	}
	for _, other := range others {
		for _, s := range other.Need.settings {
			s.Why = "" // That tuning gives it.
			switch i := p.index(KubeProxy, s.Name); {
			case i < 0:
				p.settings = append(p.settings, s)
			case s.Name == conntrackFloor && sysctl.Number(s.Value) > sysctl.Number(p.settings[i].Value):
				p.settings[i] = s
			case s.Name != conntrackFloor && s.Value != p.settings[i].Value:
				p.errs.Invalid(field.NewPath("KubeProxy"), s.Name, "it is %s here and %s in %s, but the cluster has one kube-proxy; make them agree", p.settings[i].Value, s.Value, other.By)
			}
		}
	}
}

// proxyDocument has the cluster's mode too, as one with none would mean iptables.
func (p *plan) proxyDocument() tree.Map {
	document := tree.Overlay(p.config(KubeProxy), tree.Map{"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"})
	if mode := p.facts.Network.KubeProxy; mode != "" {
		document["mode"] = string(mode)
	}
	return document
}

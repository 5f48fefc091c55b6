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
		// To kube-proxy a zero would mean no setting.
		if i < 0 || p.settings[i].Value == "0" || name == sysctl.Conntrack && p.value(KubeProxy, conntrackPerCore) == "0" || p.value(KubeProxy, key) == "0s" {
			continue
		}
		s := p.settings[i]
		p.settings = slices.Delete(p.settings, i, i+1)
		if s.profile == "" && p.index(KubeProxy, key) >= 0 {
			p.errs.Invalid(field.NewPath("Sysctls").Key(name), s.Value, "KubeProxy sets it too, as %s; keep one", key)
		}
		why := strings.TrimPrefix(s.Why+"; kube-proxy writes "+name+" each time that it starts", "; ")
		if number := sysctl.Number(s.Value); name == sysctl.Conntrack {
			if s.profile != "" { // The minimum is every pool's, so a small one's profile must not lower it.
				number = max(number, nodemath.DefaultFloor)
			}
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
	if known := p.facts.Kubernetes; sysctl.Number(p.value(KubeProxy, conntrackFloor)) > nodemath.ConntrackCap && (known == "" || version.AtLeast(known, "1.36")) {
		p.set(KubeProxy, conntrackPerCore, int64(1), fmt.Sprintf("from 1.36 a node of many cores would get %d entries, whatever the minimum", nodemath.ConntrackCap))
	}
}

// k3sFlags has the flag of kube-proxy that keeps k3s and RKE2 off each key.
var k3sFlags = map[string]string{
	sysctl.Conntrack:   "conntrack-max-per-core=0",
	sysctl.Established: "conntrack-tcp-timeout-established=0s",
	sysctl.CloseWait:   "conntrack-tcp-timeout-close-wait=0s",
}

// restrainK3s keeps k3s and RKE2 from writing kube-proxy's defaults each time that they start, as they do even with no kube-proxy.
func (p *plan) restrainK3s() []parcel {
	made := p.facts.Distribution
	if made != corbel.K3s && made != corbel.RKE2 {
		return nil
	}
	var flags []any
	var reasons settings
	for _, s := range p.in(NodeSysctl) {
		if flag := k3sFlags[s.Name]; flag != "" {
			name, value, _ := strings.Cut(flag, "=")
			why := fmt.Sprintf("%s would write its own %s each time that it starts", made, s.Name)
			flags, reasons = append(flags, flag), append(reasons, setting{Setting: Setting{Place: KubeProxy, Name: name, Why: why}, typed: value})
		}
	}
	return p.file(fmt.Sprintf("/etc/rancher/%s/config.yaml.d/90-%s.yaml", made, p.stem()), p.yaml(tree.Map{"kube-proxy-arg+": flags}), reasons)
}

// proxyDocument has the cluster's mode too, as one with none would mean iptables.
func (p *plan) proxyDocument() tree.Map {
	document := tree.Overlay(p.config(KubeProxy), tree.Map{"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"})
	if mode := p.facts.Network.KubeProxy; mode != "" {
		document["mode"] = string(mode)
	}
	return document
}

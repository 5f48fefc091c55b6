package kernel

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// A Delivery is a way for settings to reach nodes. [DaemonSet], [KubeProxyConfigMap] and [Karpenter]
// are applied with the cluster. [Files], [Kubeadm], [Kind], [CloudInit], [AL2023], [Bottlerocket]
// and [Talos] are among the bundle's NodeFiles, for whatever makes the nodes.
//
// If none carries kube-proxy's settings, they are the file /kube-proxy.yaml. Nothing on EKS
// reads that, so there they require [KubeProxyConfigMap].
type Delivery interface {
	carries(Setting) bool
	// deliver gets the settings that it carries.
	deliver(p *plan, at *field.Path, own settings) []parcel
}

// is reports whether a delivery is of a type, or points to one.
func is[D Delivery](via Delivery) bool {
	_, value := via.(D)
	_, pointer := any(via).(*D)
	return value || pointer
}

// A parcel is an object, an amendment or a file, with the settings that it explains.
type parcel struct {
	object    runtime.Object
	amendment *corbel.Amendment
	file      corbel.NodeFile
	settings  settings
}

func (t Tuning) carries(s Setting) bool {
	return slices.ContainsFunc(t.deliveries(), func(via Delivery) bool { return via.carries(s) })
}

func (p *plan) deliver() (parcels []parcel) {
	for i, via := range p.tuning.deliveries() {
		parcels = append(parcels, via.deliver(p, field.NewPath("Via").Index(i), p.where(via.carries))...)
	}
	if proxy := p.in(KubeProxy); len(proxy) > 0 && !p.tuning.carries(proxy[0].Setting) {
		if p.facts.Distribution == corbel.EKS {
			p.errs.Invalid(field.NewPath("Via"), proxy.names(), "kube-proxy holds that, and on EKS it reads no file; add kernel.KubeProxyConfigMap%s", p.besideDefault())
		}
		file := corbel.NodeFile{Path: "/kube-proxy.yaml", Content: p.yaml(p.proxyDocument())}
		parcels = append(parcels, parcel{file: file, settings: proxy})
	}
	parcels = append(parcels, p.restrainK3s()...)
	if stranded := p.where(func(s Setting) bool { return onNode(s) && !p.tuning.carries(s) }); len(stranded) > 0 {
		p.errs.Invalid(field.NewPath("Via"), stranded.names(), "no delivery here can set that; add %s", p.suitedDelivery())
	}
	if len(parcels) > 0 {
		parcels[0].settings = slices.Concat(parcels[0].settings, p.in(PodSysctl), p.in(LeftOut))
	}
	return parcels
}

// suitedDelivery names what the nodes can read, in words that follow "add".
func (p *plan) suitedDelivery() string {
	const orKarpenter = ", or kernel.Karpenter if that makes the nodes"
	switch os, made := p.os(), p.facts.Distribution; {
	case os == corbel.AL2023:
		return "kernel.AL2023" + orKarpenter
	case os == corbel.Bottlerocket:
		return "kernel.Bottlerocket" + orKarpenter
	case os == talos:
		return "kernel.Talos"
	case made == corbel.EKS:
		return "kernel.AL2023 or kernel.Bottlerocket" + orKarpenter
	case made == corbel.Kind:
		return "kernel.Kind for the kubelet, or kernel.DaemonSet for the kernel"
	case made == corbel.Kubeadm:
		return "kernel.Files or kernel.CloudInit, or for the kubelet alone kernel.Kubeadm"
	}
	return "kernel.Files, or the one that makes your nodes, such as kernel.CloudInit"
}

// besideDefault warns that a first delivery replaces the default one.
func (p *plan) besideDefault() string {
	if len(p.tuning.Via) == 0 && len(p.where(DaemonSet{}.carries)) > 0 {
		return ", and kernel.DaemonSet for the rest"
	}
	return ""
}

func (all settings) names() string {
	names := make([]string, len(all))
	for i, s := range all {
		names[i] = s.Name
	}
	return strings.Join(names, ", ")
}

// onNode is all that one node can be given.
func onNode(s Setting) bool { return s.ofKernel() || s.Place == Kubelet }

// file returns a parcel for the tuning's pool, or none if there is nothing to put in it.
func (p *plan) file(path, content string, own settings) []parcel {
	if len(own) == 0 {
		return nil
	}
	return []parcel{{file: corbel.NodeFile{Pool: p.tuning.Pool, Path: path, Content: content}, settings: own}}
}

// stem names the tuning's files. One for a pool sorts after one for all nodes, and so wins.
func (p *plan) stem() string {
	if p.tuning.Pool != "" {
		return "corbel_" + cmp.Or(p.tuning.Name, p.tuning.Pool)
	}
	return strings.TrimSuffix("corbel-"+p.tuning.Name, "-")
}

// hostNote tells a reader, and the checker, that the node's own network namespace is meant.
func (p *plan) hostNote() string {
	if p.tuning.PodNetwork == HostNetwork {
		return sysctl.HostPodsNote + "\n"
	}
	return ""
}

func (p *plan) yaml(documents ...tree.Map) string {
	var text strings.Builder
	p.errs.Include(yamldoc.Encode(&text, documents...))
	return text.String()
}

func (all settings) kubeletDocument() tree.Map {
	return tree.Overlay(all.config(Kubelet), tree.Map{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"})
}

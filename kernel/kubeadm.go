package kernel

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Kubeadm carries the kubelet's settings. For every node they are /kubeadm.yaml, a further
// document for kubeadm's --config, as /kube-proxy.yaml is. For a pool they are a patch in
// /etc/kubernetes/patches, which its nodes must have as patches.directory.
type Kubeadm struct{}

func (Kubeadm) carries(s Setting) bool { return s.Place == Kubelet }

func (Kubeadm) deliver(p *plan, _ *field.Path, own settings) []parcel {
	path := kubelet.KubeadmFile
	if p.tuning.Pool != "" {
		path = "/etc/kubernetes/patches/kubeletconfiguration-" + p.stem() + "+strategic.yaml"
	}
	return p.file(path, p.yaml(own.kubeletDocument()), own)
}

// Kind carries the kubelet's and kube-proxy's settings as /kind.yaml, for "kind create
// cluster --config". Package e2e takes them up by itself. They hold for every node.
type Kind struct{}

func (Kind) carries(s Setting) bool { return s.Place == Kubelet || s.Place == KubeProxy }

func (Kind) deliver(p *plan, at *field.Path, own settings) []parcel {
	if p.facts.Distribution != corbel.Kind {
		p.errs.Invalid(at, p.facts.Distribution, "set Cluster.Distribution to corbel.Kind, so that nothing changes the machine's own kernel")
	}
	if len(own) == 0 {
		return nil
	}
	config := tree.Map{"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster"}
	var patches []any
	if len(own.in(Kubelet)) > 0 {
		if p.tuning.Pool != "" && len(p.facts.NodePools) > 1 {
			p.errs.Invalid(field.NewPath("Pool"), p.tuning.Pool, "kind gives every kubelet the same settings; leave it empty")
		}
		patches = append(patches, p.yaml(own.kubeletDocument()))
	}
	if len(own.in(KubeProxy)) > 0 {
		proxy := p.proxyDocument()
		if patches = append(patches, p.yaml(proxy)); proxy["mode"] != nil {
			config["networking"] = tree.Map{"kubeProxyMode": proxy["mode"]}
		}
	}
	config["kubeadmConfigPatches"] = patches
	return []parcel{{file: corbel.NodeFile{Path: kubelet.KindFile, Content: p.yaml(config)}, settings: own}}
}

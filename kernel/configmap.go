package kernel

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
)

// KubeProxyConfigMap has apply set kube-proxy's settings in the ConfigMap that kubeadm or
// EKS made, and keep the rest of it. Apply reports the restart that is then pending. An
// update of EKS's add-on may undo the change, which the next apply makes again.
type KubeProxyConfigMap struct{}

func (KubeProxyConfigMap) carries(s Setting) bool { return s.Place == KubeProxy }

func (KubeProxyConfigMap) deliver(p *plan, at *field.Path, own settings) []parcel {
	const namespace = "kube-system"
	name, key := "kube-proxy", "config.conf"
	switch made := p.facts.Distribution; made {
	case corbel.EKS:
		name, key = "kube-proxy-config", "config"
	case "", corbel.Kubeadm, corbel.Kind:
	default:
		p.errs.Invalid(at, made, "its kube-proxy reads no ConfigMap that you can change; remove this delivery")
	}
	if len(own) == 0 {
		return nil
	}
	return []parcel{{settings: own, amendment: &corbel.Amendment{
		Of: corbel.Ref{Kind: gvk.ConfigMap.Kind, Namespace: namespace, Name: name},
		ConfigValues: &corbel.ConfigValues{
			Key: key, Values: own.config(KubeProxy), ReadBy: corbel.Ref{Group: gvk.DaemonSet.Group, Kind: gvk.DaemonSet.Kind, Namespace: namespace, Name: "kube-proxy"},
		},
	}}}
}

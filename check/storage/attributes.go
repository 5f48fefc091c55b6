package storage

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/version"
)

const (
	lacksVersion = "the Kubernetes version (Node objects, or Cluster.Kubernetes)"
	lacksGates   = "the feature gates (kind's, kubeadm's or the kubelet's configuration)"
)

var attributesClass = rule.Rule{
	ID:       "storage/attributes-class",
	Severity: rule.Error,
	Doc: `A VolumeAttributesClass is not served, is missing, or is of another driver than its claim.

It is v1 from Kubernetes 1.34. Before that it is v1beta1, and needs both the feature gate and the beta API, which EKS has on. A missing one is an error only with --complete.`,
	Run: func(p *rule.Pass) {
		m := model.Of(p.Input)
		for _, a := range m.Attributes {
			checkServed(p, a)
		}
		for _, c := range m.Claims {
			name, at := ptr.Deref(c.Spec.VolumeAttributesClassName, ""), c.At("spec.volumeAttributesClassName")
			switch {
			case !known(name):
			case !m.HasAttributes(name):
				absent(p, rule.Finding{
					At: at, Message: fmt.Sprintf("VolumeAttributesClass %s is not in the input", name),
					Why: "a new claim stays Pending, and a bound one is never changed", Fix: "add the class, or name one that exists",
				}, false)
			case c.Attributes != nil && known(c.Driver(), c.Attributes.Provisioner) && c.Driver() != c.Attributes.Provisioner:
				p.Report(rule.Finding{
					At: at, Message: fmt.Sprintf("VolumeAttributesClass %s is for %s, but %s is of %s", name, c.Attributes.Provisioner, c, c.Driver()),
					Why: "a new claim stays Pending, and a bound one is never changed", Fix: "name a class whose driverName is " + c.Driver(),
					Related: []rule.Related{c.Attributes.At("driverName").Note("its driver")},
				})
			}
		}
	},
}

func checkServed(p *rule.Pass, a *model.Attributes) {
	const beta = "storage.k8s.io/v1beta1"
	minor := model.Kubernetes(p.Input)
	stable := version.AtLeast(minor, "1.34")
	gate, _ := model.Gate(p.Input, "VolumeAttributesClass", stable)
	api := model.BetaAPI(p.Input, beta, "volumeattributesclasses")
	finding := rule.Finding{At: a.At("apiVersion"), Why: "the API server refuses it", Fix: "use storage.k8s.io/v1 on Kubernetes 1.34 or later"}
	switch {
	case minor == "":
		p.Lacks(lacksVersion)
		return
	case a.APIVersion == "storage.k8s.io/v1" && !stable:
		finding.Message = fmt.Sprintf("VolumeAttributesClass is v1 from Kubernetes 1.34, and the cluster has %s", minor)
		finding.Fix = "upgrade, or use v1beta1 with its feature gate and its API switched on"
	case a.APIVersion != beta:
		return
	case api.Off():
		finding.Message, finding.Related = "the API server does not serve "+beta, []rule.Related{api.At.Note("it is not switched on here")}
		finding.Fix += ", or add " + beta + "=true to the runtime configuration"
	case gate.Off():
		finding.Message, finding.Related = "the feature gate VolumeAttributesClass is off", []rule.Related{gate.At.Note("it is not switched on here")}
		finding.Fix += ", or switch the gate on"
	default:
		if !api.Known && !cluster.Of(p.Input).OnEKS() {
			p.Lacks(lacksGates)
		}
		return
	}
	p.Report(finding)
}

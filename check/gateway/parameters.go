package gateway

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var parametersMissing = rule.Rule{
	ID:       "gateway/parameters-missing",
	Severity: rule.Error,
	Doc: `The parametersRef of a Gateway or of a class names an object that is not there.

A Gateway's must be in its own namespace. It is an error with --complete, and a warning if the name is found in another namespace or is a slip away from another.`,
	Run: func(p *rule.Pass) {
		for _, g := range p.Objects(gvk.Gateway) {
			reportParameters(p, g, "spec.infrastructure.parametersRef")
		}
		for _, class := range p.Objects(gvk.GatewayClass) {
			reportParameters(p, class, "spec.parametersRef")
		}
	},
}

func reportParameters(p *rule.Pass, from corbel.Object, field corbel.Path) {
	to := gatewayref.At(from, gvk.ConfigMap, field)
	if to.Name == "" || to.Namespace == "" || mayHave(p.Input, to) {
		return
	}
	finding := rule.Finding{
		Severity: ifMistyped(p), At: rule.At(from, field), Message: fmt.Sprintf("%s is not in the input", to),
		Why: with("its controller refuses the "+from.GetKind(), "InvalidParameters"),
	}
	others := p.Objects(to.GroupKind())
	twin := slices.IndexFunc(others, func(o corbel.Object) bool { return o.GetName() == to.Name })
	switch meant, mayBeMade := slipOf(p.Input, to), model.MayBeMade(p.Input, to.Namespace); {
	case mayBeMade && (twin < 0 && meant == "" || to.GroupKind() == gvk.ConfigMap):
		return
	case meant != "":
		finding.Fix = didYouMean(meant)
	case twin >= 0:
		finding.Fix, finding.Related = "move it to namespace "+to.Namespace, related(rule.At(others[twin], "metadata.namespace"), "this one has the name")
	case p.Complete() || len(from.Origin.Blocks) > 0:
		finding.Fix, finding.Severity = "add it, or correct the name", ifAbsent(p, from)
	default:
		return
	}
	p.Report(finding)
}

// mayHave reports whether the input has an object, or one whose name or namespace is filled in later.
func mayHave(in *rule.Input, ref corbel.Ref) bool {
	_, found := in.Object(ref)
	return found || model.IsVariable(ref.Name+ref.Namespace) || slices.ContainsFunc(in.Objects(ref.GroupKind()), func(o corbel.Object) bool {
		name, namespace := o.GetName(), o.GetNamespace()
		return (name == ref.Name || model.IsVariable(name)) && (namespace == ref.Namespace || namespace == "" || model.IsVariable(namespace))
	})
}

var targetGroupConfiguration = schema.GroupKind{Group: "gateway.k8s.aws", Kind: "TargetGroupConfiguration"}

var lbcTargetMissing = rule.Rule{
	ID:       "gateway/lbc-target-missing",
	Severity: rule.Warning,
	Doc: `A TargetGroupConfiguration is for a Service that is not there.

Without --complete it is reported only beside other Services of its namespace, and nothing is said where a chart may make the Service.`,
	Run: func(p *rule.Pass) {
		for _, config := range p.Objects(targetGroupConfiguration) {
			target := tree.As[tree.Map](config.Object, "spec", "targetReference")
			to := gatewayref.Resolve(target, gvk.Service, config.GetNamespace())
			if to.GroupKind() != gvk.Service || to.Name == "" || to.Namespace == "" || mayHave(p.Input, to) || model.MayBeMade(p.Input, to.Namespace) {
				continue
			}
			finding := rule.Finding{
				At: rule.At(config, "spec.targetReference.name"), Message: fmt.Sprintf("%s is not in the input", to),
				Why: "the settings hold for no target group", Fix: "give the name of the Service that the route sends to",
			}
			switch meant := slipOf(p.Input, to); {
			case meant != "":
				finding.Fix = didYouMean(meant)
			case p.Complete():
			case len(namesIn(p.Input, gvk.Service, to.Namespace)) > 0:
				finding.Severity = ifAbsent(p, config)
			default:
				continue
			}
			p.Report(finding)
		}
	},
}

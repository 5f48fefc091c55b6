// Package schema holds the rules that an API server itself would enforce.
package schema

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/schema"
	"github.com/corbel-sdk/corbel/internal/plain"
)

// Rules returns the area's rules.
func Rules() []rule.Rule {
	return []rule.Rule{
		reporting(model.UnknownField, "schema/unknown-field", "the API server refuses it, or drops it if validation is lax",
			`An object has a field that its kind does not.

Built-in kinds are decoded strictly into Kubernetes' own types. Custom resources are held to their CRD, which must be in the input or given with --crds.`),
		reporting(model.InvalidValue, "schema/invalid-value", "the API server refuses the object",
			`A field is missing, or has a type or a value that its schema does not allow.

For a custom resource this is the API server's own validation, after defaults are filled in. For a built-in kind it covers types only.`),
		reporting(model.FailedCEL, "schema/cel", "the API server refuses the object",
			`A custom resource breaks a CEL rule of its CRD.

The rules run as they do when the object is created, within the API server's cost limits. Those that compare with the old object do not run.`),
		reporting(model.NotServed, "schema/not-served", "the API server has no such resource",
			`An object's kind or version is not served.

Its CRD does not serve that version, the cluster's Kubernetes has removed it, or a built-in kind is mistyped.`),
	}
}

func reporting(class model.Class, id, why, doc string) rule.Rule {
	return rule.Rule{ID: id, Severity: rule.Error, Doc: doc, Run: func(p *rule.Pass) {
		for _, fault := range model.Faults(p.Input) {
			if fault.Class == class {
				p.Report(rule.Finding{At: rule.At(fault.Object, fault.Field), Message: fault.Message, Why: why, Fix: fault.Fix})
			}
		}
		if class == model.InvalidValue {
			reportNotJSON(p)
		}
	}}
}

// reportNotJSON names what Go code has put in a bundle that could never be sent.
func reportNotJSON(p *rule.Pass) {
	for _, field := range p.Unknowns() {
		if !plain.LeftOut(field) {
			continue
		}
		finding := rule.Finding{Message: field.Why, Why: "apply and export refuse the bundle", Fix: plain.Fix}
		if object, found := p.Object(field.Of); found {
			finding.At = rule.At(object, field.Path)
		} else if i := slices.IndexFunc(p.Releases(), func(r corbel.Release) bool { return r.Ref() == field.Of }); i >= 0 {
			finding.At = rule.AtValue(p.Releases()[i], field.Path)
		}
		p.ReportUnknown(finding)
	}
}

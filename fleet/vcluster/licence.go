package vcluster

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Licence says which features vCluster Platform allows the tenant.
type Licence struct {
	// Plan is empty for OpenSource.
	Plan Plan
	// Secret, in the tenant's namespace, holds its key to the Platform. Empty means
	// "vcluster-platform-api-key".
	Secret string
	// Platform is the namespace that the Platform runs in, which [Closed] lets
	// through. Empty means "vcluster-platform".
	Platform string
}

// A Plan is a tier of vCluster's licence. Each includes those before it.
type Plan string

// The plans. All but OpenSource need vCluster Platform.
const (
	OpenSource Plan = "open-source"
	Free       Plan = "free"
	Dev        Plan = "dev"
	Prod       Plan = "prod"
	Scale      Plan = "scale"
)

var plans = []Plan{OpenSource, Free, Dev, Prod, Scale}

func (l Licence) plan() Plan { return cmp.Or(l.Plan, OpenSource) }

func (l Licence) set(d *draft) {
	at := field.NewPath("Licence")
	valid.OneOf(&d.Errors, at.Child("Plan"), l.Plan, plans...)
	d.OptionalName(at.Child("Secret"), l.Secret)
	d.OptionalLabel(at.Child("Platform"), l.Platform)
	if l.Plan == "" && l != (Licence{}) {
		d.Required(at.Child("Plan"), "name the Platform's plan")
	}
	// No value of the chart holds the plan, and the checker judges raw Values by it too.
	if d.knowsPlan() {
		d.Set("controlPlane.statefulSet.annotations[corbel.dev/vcluster-plan]", l.plan())
	}
	d.Optional("platform.apiKey.secretName", l.Secret)
}

func (d *draft) knowsPlan() bool { return !d.external || d.tenant.Licence.Plan != "" }

// needs refuses a field whose feature the plan lacks.
func (d *draft) needs(plan Plan, at *field.Path) {
	if have := slices.Index(plans, d.tenant.Licence.plan()); d.knowsPlan() && have >= 0 && have < slices.Index(plans, plan) {
		d.Invalid(at, field.OmitValueType{}, "vCluster does not start with this below the plan %q; set Licence.Plan if you have that plan, or leave this out", plan)
	}
}

package kernel

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Profile computes settings from a description of the workload. Its values are
// starting points: measure before and after, under the same load.
type Profile interface {
	tune(p *plan, at *field.Path)
}

// Profiles are several as one. Two that want different values of a setting are an
// error, unless the tuning sets it itself.
type Profiles []Profile

func (all Profiles) tune(p *plan, at *field.Path) {
	for i, profile := range all {
		if valid.IsNil(profile) {
			p.errs.Required(at.Index(i), "remove the nil profile")
		} else {
			p.ask(profile, at.Index(i))
		}
	}
}

func (p *plan) ask(profile Profile, at *field.Path) {
	p.profile = reflect.Indirect(reflect.ValueOf(profile)).Type().Name()
	profile.tune(p, at)
	p.profile = ""
}

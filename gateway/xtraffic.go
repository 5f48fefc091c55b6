package gateway

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayx "sigs.k8s.io/gateway-api/apisx/v1alpha1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// An XBackendTrafficPolicy holds for some backends, whichever route leads to them.
// It needs the experimental channel.
type XBackendTrafficPolicy struct {
	// Name is required. Namespace is the targets' if empty.
	Name      string
	Namespace string
	// Targets are whole Services or XBackends of the namespace, by name. One is required.
	Targets []Target
	// Budget or Session is required.
	Budget  *RetryBudget
	Session *Session
}

// A RetryBudget bounds the retries of all routes together. Beyond it they are answered with 503.
type RetryBudget struct {
	// Percent is how many of the requests may be retries. Nil means 20.
	Percent *int
	// Interval is what that is measured over, from a second to an hour. Zero means ten seconds.
	Interval time.Duration
	// Min retries are allowed in each Per, however few the requests. Zero means ten, and a second.
	Min int
	Per time.Duration
}

var _ corbel.Declarer = XBackendTrafficPolicy{}

// Object returns the policy.
func (p XBackendTrafficPolicy) Object() (*gatewayx.XBackendTrafficPolicy, error) {
	var errs valid.Errors
	if len(p.Targets) > 0 {
		p.Namespace = cmp.Or(p.Namespace, p.Targets[0].Namespace)
	}
	if p.Budget == nil && p.Session == nil {
		errs.Required(field.NewPath("Budget"), "set it, or Session")
	}
	return checked(&errs, &gatewayx.XBackendTrafficPolicy{
		TypeMeta: experimentalMeta("XBackendTrafficPolicy"), ObjectMeta: objectMeta(&errs, p.Namespace, p.Name, nil),
		Spec: gatewayx.BackendTrafficPolicySpec{
			TargetRefs: p.targets(&errs), RetryConstraint: p.Budget.build(&errs, field.NewPath("Budget")), SessionPersistence: p.Session.build(&errs, field.NewPath("Session")),
		},
	})
}

func (p XBackendTrafficPolicy) targets(errs *valid.Errors) (refs []gatewayv1.LocalPolicyTargetReference) {
	at := field.NewPath("Targets")
	if errs.AtMost(at, len(p.Targets), 16); len(p.Targets) == 0 {
		errs.Required(at, `give one, such as gateway.Target{Kind: gateway.KindService, Name: "web"}`)
	}
	for i, t := range p.Targets {
		valid.RequiredOneOf(errs, at.Index(i).Child("Kind"), t.Kind, KindService, KindXBackend)
		errs.Name(at.Index(i).Child("Name"), t.Name)
		ref := gatewayv1.LocalPolicyTargetReference{Group: gatewayv1.Group(t.Kind.Group()), Kind: gatewayv1.Kind(t.Kind), Name: gatewayv1.ObjectName(t.Name)}
		switch {
		case cmp.Or(t.Namespace, p.Namespace) != p.Namespace:
			errs.Invalid(at.Index(i).Child("Namespace"), t.Namespace, "a policy holds only in its own namespace; move it there")
		case t.Section != "" || !t.Selector.IsZero():
			errs.Invalid(at.Index(i), t.Name, "name one whole object")
		case !slices.Contains(refs, ref):
			refs = append(refs, ref)
		}
	}
	return refs
}

func (b *RetryBudget) build(errs *valid.Errors, at *field.Path) *gatewayx.RetryConstraint {
	if b == nil {
		return nil
	}
	interval := func(name string, d, least time.Duration) *gatewayv1.Duration {
		if d < least || d > time.Hour {
			errs.Invalid(at.Child(name), d.String(), "use from %s to an hour", least)
			return nil
		}
		return errs.Duration(at.Child(name), d)
	}
	percent := *cmp.Or(b.Percent, new(20))
	errs.Between(at.Child("Percent"), percent, 0, 100)
	errs.Between(at.Child("Min"), b.Min, 1, 1_000_000)
	// All four are written, as the CRD has defaults for a whole rate and none for half of one.
	return &gatewayx.RetryConstraint{
		Budget:       &gatewayx.BudgetDetails{Percent: &percent, Interval: interval("Interval", cmp.Or(b.Interval, 10*time.Second), time.Second)},
		MinRetryRate: &gatewayx.RequestRate{Count: new(cmp.Or(b.Min, 10)), Interval: interval("Per", cmp.Or(b.Per, time.Second), time.Millisecond)},
	}
}

// Declare asks for the experimental channel of Gateway API 1.3.
func (XBackendTrafficPolicy) Declare(d *corbel.Declaration) {
	d.Require(need.GatewayAPI{Version: "1.3", Experimental: true})
}

// Render adds the policy.
func (p XBackendTrafficPolicy) Render(s *corbel.Scope) error { return add(s, p.Object) }

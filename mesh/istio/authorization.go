package istio

import (
	"cmp"

	securityapi "istio.io/api/security/v1beta1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// An AuthorizationPolicy allows or denies calls. Those that ask an authorizer go
// first, then those that deny. Once any that allows covers a pod, all that none
// allows is denied, so one with no rules closes it.
type AuthorizationPolicy struct {
	// Name and Namespace are required. For all pods in Istio's own namespace, it covers the mesh.
	Name      string
	Namespace string
	// Pods or Targets is required. In ambient mode a rule on HTTP needs Targets, and a waypoint.
	Pods    corbel.Selector
	Targets []gateway.Target
	// Action is Allow if empty.
	Action Action
	// Authorizer is the [Provider] that Ask asks.
	Authorizer string
	// Rules are alternatives.
	Rules []Rule
	// DryRun only logs what it would do. Ambient mode ignores such a policy.
	DryRun bool
}

// An Action is what an [AuthorizationPolicy] does with the calls that it matches.
type Action string

// The actions.
const (
	Allow Action = "ALLOW"
	Deny  Action = "DENY"
	Audit Action = "AUDIT"
	Ask   Action = "CUSTOM"
)

var _ corbel.Declarer = AuthorizationPolicy{}

// Object returns the policy, for the trust domain "cluster.local".
func (p AuthorizationPolicy) Object() (*securityv1.AuthorizationPolicy, error) {
	return p.object(meshkeys.TrustDomain)
}

func (p AuthorizationPolicy) object(trustDomain string) (*securityv1.AuthorizationPolicy, error) {
	var errs valid.Errors
	object := &securityv1.AuthorizationPolicy{TypeMeta: typeMeta(securityGroup, "AuthorizationPolicy"), ObjectMeta: objectMeta(&errs, p.Namespace, p.Name)}
	spec, action := &object.Spec, cmp.Or(p.Action, Allow)
	spec.Selector, spec.TargetRefs = subject(&errs, p.Namespace, p.Pods, p.Targets)
	valid.OneOf(&errs, field.NewPath("Action"), action, Allow, Deny, Audit, Ask)
	spec.Action = securityapi.AuthorizationPolicy_Action(securityapi.AuthorizationPolicy_Action_value[string(action)])
	switch at := field.NewPath("Authorizer"); {
	case action == Ask:
		errs.Label(at, p.Authorizer)
		spec.ActionDetail = &securityapi.AuthorizationPolicy_Provider{Provider: &securityapi.AuthorizationPolicy_ExtensionProvider{Name: p.Authorizer}}
	case p.Authorizer != "":
		errs.Invalid(at, p.Authorizer, "only the action Ask has one; set that, or remove this")
	}
	if errs.AtMost(field.NewPath("Rules"), len(p.Rules), 512); len(p.Rules) == 0 && action != Allow {
		errs.Required(field.NewPath("Rules"), "the policy would match nothing; add a rule")
	}
	for i, rule := range p.Rules {
		spec.Rules = append(spec.Rules, rule.build(&errs, field.NewPath("Rules").Index(i), action, trustDomain))
	}
	if p.DryRun {
		if object.Annotations = map[string]string{meshkeys.DryRun: "true"}; action != Allow && action != Deny {
			errs.Invalid(field.NewPath("DryRun"), true, "is only for Allow and Deny; remove it")
		}
	}
	return checked(&errs, object)
}

// Declare waits for the mesh, and for the namespace's waypoint.
func (p AuthorizationPolicy) Declare(d *corbel.Declaration) {
	d.Want(istiod)
	d.Want(need.Waypoint{For: p.Namespace})
	if cmp.Or(p.Action, Allow) == Allow && len(p.Rules) > 0 {
		d.Provide(allowRules{})
	} else {
		d.Want(allowRules{})
	}
}

type allowRules struct{}

func (allowRules) Need() string { return "what the mesh allows to be in place" }

// Render adds the policy, with the mesh's trust domain. Any can deny what was
// allowed, so each is applied after the pods are enrolled.
func (p AuthorizationPolicy) Render(s *corbel.Scope) error {
	trustDomain, adaptations := meshkeys.TrustDomain, []corbel.Adaptation(nil)
	for _, offer := range corbel.Offers[need.Mesh](s) {
		if offer.Need.Product == need.Istio && cmp.Or(offer.Need.TrustDomain, trustDomain) != trustDomain {
			trustDomain = offer.Need.TrustDomain
			adaptations = append(adaptations, corbel.Computed("spec.rules", trustDomain, offer.Because("every identity starts with its trust domain")))
		}
	}
	if p.Action != Audit && !p.DryRun {
		s.Restrict(corbel.Ref{Group: securityGroup, Kind: "AuthorizationPolicy", Namespace: p.Namespace, Name: p.Name})
	}
	return add(s, func() (*securityv1.AuthorizationPolicy, error) { return p.object(trustDomain) }, adaptations...)
}

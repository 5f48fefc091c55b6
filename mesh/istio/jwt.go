package istio

import (
	"errors"
	"slices"

	securityapi "istio.io/api/security/v1beta1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// JWT requires a valid token of each request. Istio's RequestAuthentication alone
// lets a request with none pass, so this also denies those. Being a denial, it
// holds on top of what other policies allow.
type JWT struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Pods or Targets is required. Ambient mode needs Targets, and a waypoint.
	Pods    corbel.Selector
	Targets []gateway.Target
	// Issuers are alternatives. One is required.
	Issuers []Issuer
	// Ports are those that serve HTTP, as in a [Rule]. They are required, unless Optional.
	Ports []int32
	// OpenPaths need no token. Each may start or end with "*".
	OpenPaths []string
	// Optional only verifies, and leaves it to your own rules to ask for Tokens.
	Optional bool
}

// An Issuer signs tokens.
type Issuer struct {
	// Name is the tokens' "iss" claim. It is required.
	Name string
	// Keys is the URL of its key set. Empty finds it by OpenID discovery.
	Keys string
	// Audiences are alternatives for the "aud" claim. Empty means any.
	Audiences []string
	// Header or Cookie holds the token. With neither it is a bearer token.
	Header, Cookie string
	// Forward leaves the token in the request, for the application.
	Forward bool
}

var _ corbel.Declarer = JWT{}

// Objects returns what verifies tokens and, unless they are Optional, what asks for one.
func (j JWT) Objects() (*securityv1.RequestAuthentication, *securityv1.AuthorizationPolicy, error) {
	var errs valid.Errors
	verify := &securityv1.RequestAuthentication{TypeMeta: typeMeta(securityGroup, "RequestAuthentication"), ObjectMeta: objectMeta(&errs, j.Namespace, j.Name)}
	verify.Spec.Selector, verify.Spec.TargetRefs = subject(&errs, j.Namespace, j.Pods, j.Targets)
	if len(j.Issuers) == 0 {
		errs.Required(field.NewPath("Issuers"), "name who signs the tokens")
	}
	var tokens []string
	for i, issuer := range j.Issuers {
		verify.Spec.JwtRules, tokens = append(verify.Spec.JwtRules, issuer.build(&errs, field.NewPath("Issuers").Index(i))), append(tokens, issuer.Name+"/*")
	}
	switch {
	case j.Optional && len(j.Ports)+len(j.OpenPaths) > 0:
		errs.Invalid(field.NewPath("Optional"), true, "leaves every port and path open; remove Ports and OpenPaths")
	case !j.Optional && len(j.Ports) == 0:
		errs.Required(field.NewPath("Ports"), "all TCP that is not HTTP would be denied; list the ports that serve HTTP")
	}
	for i, number := range j.Ports {
		errs.Port(field.NewPath("Ports").Index(i), number)
	}
	open := paths(&errs, field.NewPath("OpenPaths"), j.OpenPaths)
	switch err := errs.Err(); {
	case err != nil:
		return nil, nil, err
	case j.Optional:
		return verify, nil, nil
	}
	require := &securityv1.AuthorizationPolicy{TypeMeta: typeMeta(securityGroup, "AuthorizationPolicy"), ObjectMeta: verify.ObjectMeta}
	require.Spec.Selector, require.Spec.TargetRefs = subject(&errs, j.Namespace, j.Pods, j.Targets)
	require.Spec.Action, require.Spec.Rules = securityapi.AuthorizationPolicy_DENY, []*securityapi.Rule{{
		From: []*securityapi.Rule_From{{Source: &securityapi.Source{NotRequestPrincipals: tokens}}},
		To:   []*securityapi.Rule_To{{Operation: &securityapi.Operation{Ports: texts(j.Ports), NotPaths: open}}},
	}}
	return verify, require, nil
}

func (i Issuer) build(errs *valid.Errors, at *field.Path) *securityapi.JWTRule {
	errs.Text(at.Child("Name"), i.Name, `give the tokens' "iss" claim`)
	if i.Keys != "" {
		errs.URL(at.Child("Keys"), i.Keys)
	}
	for n, audience := range i.Audiences {
		errs.Text(at.Child("Audiences").Index(n), audience, "remove the empty audience")
	}
	rule := &securityapi.JWTRule{Issuer: i.Name, JwksUri: i.Keys, Audiences: slices.Clone(i.Audiences), ForwardOriginalToken: i.Forward}
	if i.Header != "" {
		errs.Header(at.Child("Header"), i.Header)
		rule.FromHeaders = []*securityapi.JWTHeader{{Name: i.Header}}
	}
	if i.Cookie != "" {
		errs.Header(at.Child("Cookie"), i.Cookie)
		rule.FromCookies = []string{i.Cookie}
	}
	return rule
}

// Declare waits for the mesh, and for the namespace's waypoint.
func (j JWT) Declare(d *corbel.Declaration) {
	d.Want(istiod)
	d.Want(need.Waypoint{For: j.Namespace})
}

// Render adds both objects. The denial is applied last.
func (j JWT) Render(s *corbel.Scope) error {
	verify, require, err := j.Objects()
	switch {
	case err != nil:
		return err
	case require == nil:
		return s.Add(verify)
	}
	s.Restrict(corbel.Ref{Group: securityGroup, Kind: require.Kind, Namespace: j.Namespace, Name: j.Name})
	return errors.Join(s.Add(verify), s.Add(require))
}

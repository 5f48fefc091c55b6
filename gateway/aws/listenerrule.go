package aws

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A ListenerRule is a ListenerRuleConfiguration: a filter for an ALB's routes in its namespace.
type ListenerRule struct {
	// Name and Namespace are required.
	Name      string
	Namespace string
	// Auth needs HTTPS. It or Sticky is required.
	Auth Auth
	// Sticky is how long a client stays with one backend.
	Sticky time.Duration

	_ grow.Room
}

// Auth is [Cognito], [OIDC] or [JWT].
type Auth interface {
	action(attach.Spec, *field.Path) tree.Map
}

// Cognito sends a browser to log in to a user pool. All fields are required.
type Cognito struct{ PoolARN, ClientID, Domain string }

func (c Cognito) action(s attach.Spec, at *field.Path) tree.Map {
	checkARN(s.Errors, at.Child("PoolARN"), c.PoolARN)
	s.Text(at.Child("ClientID"), c.ClientID, "give the ID of the pool's client")
	s.Text(at.Child("Domain"), c.Domain, "give the pool's domain")
	return tree.Map{"type": "authenticate-cognito", "authenticateCognitoConfig": tree.Map{"userPoolArn": c.PoolARN, "userPoolClientId": c.ClientID, "userPoolDomain": c.Domain}}
}

// OIDC sends a browser to log in. All fields are required.
type OIDC struct {
	// Issuer, Authorize, Token and UserInfo are URLs.
	Issuer, Authorize, Token, UserInfo string
	// Secret names one with the keys "clientID" and "clientSecret".
	Secret string
}

func (o OIDC) action(s attach.Spec, at *field.Path) tree.Map {
	s.URL(at.Child("Issuer"), o.Issuer)
	s.URL(at.Child("Authorize"), o.Authorize)
	s.URL(at.Child("Token"), o.Token)
	s.URL(at.Child("UserInfo"), o.UserInfo)
	return tree.Map{"type": "authenticate-oidc", "authenticateOIDCConfig": tree.Map{
		"issuer": o.Issuer, "authorizationEndpoint": o.Authorize, "tokenEndpoint": o.Token, "userInfoEndpoint": o.UserInfo, "secret": s.Secret(at.Child("Secret"), o.Secret),
	}}
}

// JWT requires a bearer token. Issuer and the URL of its Keys are required.
type JWT struct{ Issuer, Keys string }

func (j JWT) action(s attach.Spec, at *field.Path) tree.Map {
	s.Text(at.Child("Issuer"), j.Issuer, "give the token's claim iss")
	s.URL(at.Child("Keys"), j.Keys)
	return tree.Map{"type": "jwt-validation", "jwtValidationConfig": tree.Map{"issuer": j.Issuer, "jwksEndpoint": j.Keys}}
}

// Filter returns the reference for a rule.
func (r ListenerRule) Filter() gateway.Extension {
	return gateway.Extension{Group: balancerGroup, Kind: "ListenerRuleConfiguration", Name: r.Name}
}

// Object returns the configuration.
func (r ListenerRule) Object() (*unstructured.Unstructured, error) {
	s := attach.New(r.Namespace, r.Name)
	var actions []tree.Map
	if !valid.IsNil(r.Auth) {
		actions = append(actions, r.Auth.action(s, field.NewPath("Auth")))
	}
	if s.OptionalSeconds(field.NewPath("Sticky"), r.Sticky, 1, 604_800); r.Sticky != 0 {
		stickiness := tree.Map{"enabled": true, "durationSeconds": int64(r.Sticky.Seconds())}
		actions = append(actions, tree.Map{"type": "forward", "forwardConfig": tree.Map{"targetGroupStickinessConfig": stickiness}})
	}
	if s.Set("actions", actions); len(actions) == 0 {
		s.Required(field.NewPath("Auth"), "set it, or Sticky")
	}
	return s.Object(balancerAPI, "ListenerRuleConfiguration")
}

// Declare has it installed after its controller.
func (ListenerRule) Declare(d *corbel.Declaration) { d.Want(balancers) }

// Render adds the configuration.
func (r ListenerRule) Render(s *corbel.Scope) error { return custom.Add(s, r.Object) }

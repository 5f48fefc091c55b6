package envoy

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A SecurityPolicy says who may call. All that it lists must pass. It is retained.
// The Secrets and Services that it names are in its own namespace.
type SecurityPolicy struct {
	// Name is required. Namespace is the targets' if empty.
	Name      string
	Namespace string
	// Targets are Gateways, sets or routes of the namespace. One is required.
	Targets []gateway.Target
	// Replace has a route's policy hold in place of its Gateway's. Otherwise it keeps
	// what it does not set, and a list that it sets, such as Access, replaces the Gateway's.
	Replace bool

	// BasicAuth names a Secret of users, such as [Users] makes.
	BasicAuth string
	// JWT lists the issuers, of which a token must be from one.
	JWT          []JWT
	OIDC         *OIDC
	APIKey       *APIKey
	ExternalAuth *gateway.ExternalAuth
	CORS         *gateway.CORS
	// Access is tried in order, and denies what none of it allows. Empty lets all pass.
	Access []Access
}

// Access decides the requests that meet all of its conditions. At least one is required.
type Access struct {
	Deny bool
	// From are the clients' addresses. See [ClientPolicy.TrustedHops].
	From []netip.Prefix
	// Headers must each have one of their values.
	Headers map[string][]string
	// Issuer is the name of one of the policy's JWT. The token must have all of
	// Scopes, and for each of Claims one of its values.
	Issuer string
	Scopes []string
	Claims map[string][]string
}

var _ corbel.Declarer = SecurityPolicy{}

// Object returns the policy.
func (p SecurityPolicy) Object() (*unstructured.Unstructured, error) {
	s := newPolicy(p.Namespace, p.Name, p.Targets, p.Replace,
		gateway.KindGateway, gateway.KindListenerSet, gateway.KindHTTPRoute, gateway.KindGRPCRoute, gateway.KindTCPRoute)
	if p.BasicAuth != "" {
		s.Set("basicAuth.users", s.Secret(field.NewPath("BasicAuth"), p.BasicAuth))
	}
	var providers, rules []fit.Values
	for i, jwt := range p.JWT {
		providers = append(providers, jwt.build(s.Part(), field.NewPath("JWT").Index(i)))
	}
	s.Optional("jwt.providers", providers)
	p.OIDC.set(s)
	p.APIKey.set(s)
	setExternalAuth(s, p.ExternalAuth)
	setCORS(s, p.CORS)
	for i, access := range p.Access {
		rules = append(rules, access.build(s.Part(), field.NewPath("Access").Index(i), p.JWT))
		s.Set("authorization", tree.Map{"defaultAction": "Deny", "rules": rules})
	}
	return s.Object(apiVersion, "SecurityPolicy")
}

func (a Access) build(s attach.Spec, at *field.Path, issuers []JWT) fit.Values {
	lists := func(values map[string][]string) (items []tree.Map) {
		for _, name := range tree.Keys(values) {
			if items = append(items, tree.Map{"name": name, "values": values[name]}); len(values[name]) == 0 {
				s.Required(at.Key(name), "list the values to accept")
			}
		}
		return items
	}
	s.Prefixes(at.Child("From"), a.From)
	s.Optional("principal.clientCIDRs", a.From)
	s.Optional("principal.headers", lists(a.Headers))
	s.Optional("principal.jwt.scopes", a.Scopes)
	s.Optional("principal.jwt.claims", lists(a.Claims))
	known := slices.ContainsFunc(issuers, func(j JWT) bool { return j.Name == a.Issuer })
	if s.Has("principal.jwt") != known || a.Issuer != "" && !known {
		s.Invalid(at.Child("Issuer"), a.Issuer, "Scopes and Claims go together with the Name of one of the policy's JWT")
	}
	if s.Optional("principal.jwt.provider", a.Issuer); !s.Has("principal") {
		s.Required(at, "give a condition, such as From")
	}
	s.Set("action", map[bool]string{false: "Allow", true: "Deny"}[a.Deny])
	return s.Values
}

// asFilter validates a value as package gateway does, and reports at a field of the policy.
func asFilter(s attach.Spec, name string, filter gateway.Filter) {
	_, err := gateway.HTTPRoute{
		Name: "a", Namespace: "a", DefaultGateways: true, Rules: []gateway.Rule{gateway.Prefix("/").To(gateway.Service("a", 1)).With(filter)},
	}.Object()
	s.Include(valid.Rename(err, map[string]string{"Rules[0].Filters[0]": name}))
}

func setCORS(s attach.Spec, c *gateway.CORS) {
	if c == nil {
		return
	}
	asFilter(s, "CORS", *c)
	s.Set("cors.allowOrigins", c.Origins)
	s.Optional("cors.allowMethods", c.Methods)
	s.Optional("cors.allowHeaders", c.Headers)
	s.Optional("cors.exposeHeaders", c.Expose)
	s.Optional("cors.allowCredentials", c.Credentials)
	setDuration(s, "cors.maxAge", field.NewPath("CORS", "MaxAge"), c.MaxAge)
}

func setExternalAuth(s attach.Spec, a *gateway.ExternalAuth) {
	if a == nil {
		return
	}
	if asFilter(s, "ExternalAuth", *a); a.Service.Namespace != "" {
		s.Invalid(field.NewPath("ExternalAuth", "Service", "Namespace"), a.Service.Namespace, "use one in the policy's namespace")
	}
	backend, protocol := fit.Values{"name": a.Service.Name}, map[bool]corbel.Path{false: "extAuth.http", true: "extAuth.grpc"}[a.GRPC]
	backend.Optional("group", a.Service.Group)
	backend.Optional("kind", a.Service.Kind)
	backend.Optional("port", a.Service.Port)
	s.Set(protocol+".backendRefs", []fit.Values{backend})
	s.Optional(protocol+".path", a.Path)
	s.Optional(protocol+".headersToBackend", a.Forward)
	s.Optional("extAuth.headersToExtAuth", a.Headers)
	s.Optional("extAuth.bodyToExtAuth.maxRequestBytes", a.MaxBody)
}

// Declare has it installed after Envoy Gateway.
func (SecurityPolicy) Declare(d *corbel.Declaration) { d.Want(crds{}) }

// Render adds the policy.
func (p SecurityPolicy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }

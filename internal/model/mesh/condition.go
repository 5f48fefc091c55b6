package mesh

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Call is one connection or request, as the callee's proxy sees it.
type Call struct {
	From, To netpol.Endpoint
	// Account is the caller's, by its certificate. It is zero in plain text.
	Account corbel.Ref
	Port    int32
	// Request's empty fields are unknown.
	Request netpol.Request
	// Opaque says that the port is plain TCP, and ByZtunnel that the proxy is the node's.
	Opaque, ByZtunnel bool
}

// hides reports whether the proxy cannot see what a condition is on.
func (c Call) hides(condition Condition) bool {
	return c.Opaque && condition.ReadsHTTP() || c.ByZtunnel && condition.NeedsEnvoy()
}

func (c Call) caller() string {
	if c.Account.Name == "" {
		return "a caller with no certificate"
	}
	return c.Account.String()
}

// The attributes that rules look for.
const (
	SourcePrincipal  = "source.principal"
	DestinationPort  = "destination.port"
	sourceNamespace  = "source.namespace"
	sourceAccount    = "source.serviceAccount"
	sourceDomain     = "source.trustDomain"
	remoteAddress    = "remote.ip"
	requestPrincipal = "request.auth.principal"
)

var attributes = map[string]string{
	"principals": SourcePrincipal, "namespaces": sourceNamespace, "serviceaccounts": sourceAccount, "trustdomains": sourceDomain,
	"ipblocks": "source.ip", "remoteipblocks": remoteAddress, "requestprincipals": requestPrincipal,
	"ports": DestinationPort, "methods": "request.method", "paths": "request.path", "hosts": "request.host",
}

// A Condition is that an attribute has one of some values, or with Not none of them.
type Condition struct {
	Key    string
	Values []string
	Not    bool
	Path   corbel.Path
}

func readConditions(at corbel.Path, fields tree.Map) (conditions []Condition) {
	for _, field := range tree.Keys(fields) {
		name, not := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(field, "_", "")), "not")
		if values := tree.Texts(fields, field); len(values) > 0 {
			conditions = append(conditions, Condition{Key: cmp.Or(attributes[name], field), Values: values, Not: not, Path: at + corbel.Path("."+field)})
		}
	}
	return conditions
}

// ReadsHTTP reports whether it is on a request, and not on its connection.
func (c Condition) ReadsHTTP() bool { return strings.HasPrefix(c.Key, "request.") }

// NeedsEnvoy reports whether ztunnel cannot judge it.
func (c Condition) NeedsEnvoy() bool {
	return c.ReadsHTTP() || c.Key == remoteAddress || c.Key == "connection.sni" || strings.HasPrefix(c.Key, "experimental.")
}

// NeedsToken reports whether it is on a JWT.
func (c Condition) NeedsToken() bool { return strings.HasPrefix(c.Key, "request.auth.") }

// NeedsCertificate reports whether it is on the caller's identity.
func (c Condition) NeedsCertificate() bool {
	return slices.Contains([]string{SourcePrincipal, sourceNamespace, sourceAccount, sourceDomain}, c.Key)
}

// Namespaces returns those of the callers that it admits by name, in a policy of a namespace.
func (c Condition) Namespaces(own string) (namespaces []string) {
	for _, value := range c.Values {
		switch parts := strings.Split(value, "/"); {
		case c.Not:
		case c.Key == SourcePrincipal && len(parts) > 2:
			namespaces = append(namespaces, parts[2])
		case c.Key == sourceNamespace, c.Key == sourceAccount && len(parts) > 1:
			namespaces = append(namespaces, parts[0])
		case c.Key == sourceAccount:
			namespaces = append(namespaces, own)
		}
	}
	return namespaces
}

func (c Condition) holds(in *rule.Input, policyNamespace string, call Call) match.Truth {
	has := match.Some(c.Values, func(value string) match.Truth {
		if match.IsVariable(value) {
			return match.Unreadable(value)
		}
		return c.has(in, value, policyNamespace, call)
	})
	if c.Not {
		return has.Not()
	}
	return has
}

func (c Condition) has(in *rule.Input, value, policyNamespace string, call Call) match.Truth {
	request := func(part, text string, matches func(pattern, text string) bool) match.Truth {
		if text == "" && value != "*" {
			return match.Maybe("the request's " + part)
		}
		return match.If(value == "*" || matches(value, text))
	}
	switch account := call.Account; {
	case c.NeedsCertificate() && account.Name == "":
		return match.No
	case c.NeedsCertificate() && account.Namespace == "" && value != "*":
		return match.Unreadable(match.Unnamed)
	case c.Key == SourcePrincipal:
		return match.Some(trustDomains(in, value, call), func(domain string) match.Truth {
			return match.If(wildcard(value, meshkeys.Principal(domain, account.Namespace, account.Name)))
		})
	case c.Key == sourceDomain:
		return match.Some(trustDomains(in, value, call), func(domain string) match.Truth { return match.If(wildcard(value, domain)) })
	case c.Key == sourceNamespace:
		return match.If(wildcard(value, account.Namespace))
	case c.Key == sourceAccount:
		return match.If(value == account.Namespace+"/"+account.Name || value == account.Name && policyNamespace == account.Namespace)
	case c.Key == DestinationPort:
		return match.If(value == strconv.Itoa(int(call.Port)))
	case c.Key == "source.ip":
		return inRange(in, value, call.From)
	case c.Key == "destination.ip":
		return inRange(in, value, call.To)
	case c.Key == "request.method":
		return request("method", call.Request.Method, wildcard)
	case c.Key == "request.host":
		return request("host", strings.ToLower(call.Request.Host), func(pattern, host string) bool { return wildcard(strings.ToLower(pattern), host) })
	case c.Key == "request.path":
		path, _, _ := strings.Cut(call.Request.Path, "?")
		return request("path", path, pathMatches)
	case c.NeedsToken():
		return match.Maybe("the request's token")
	}
	return match.Maybe("the call's " + c.Key)
}

// trustDomains returns those that a caller's identity may be written in. Envoy takes
// "cluster.local" and the aliases for the mesh's own, and ztunnel does not.
func trustDomains(in *rule.Input, pattern string, call Call) []string {
	for _, istiod := range Istio(in, catalog.Istiod) {
		if domains := istiod.TrustDomains(); istiod.TrustDomain().Known && call.ByZtunnel {
			return domains[:1]
		} else if istiod.TrustDomain().Known {
			return append(domains, meshkeys.TrustDomain)
		}
	}
	written, _, _ := strings.Cut(pattern, "/") // With no istiod to say otherwise, the policy knows best.
	return []string{written}
}

// wildcard matches a text whole, by its start or by its end.
func wildcard(pattern, text string) bool {
	if suffix, found := strings.CutPrefix(pattern, "*"); found {
		return strings.HasSuffix(text, suffix)
	}
	if prefix, found := strings.CutSuffix(pattern, "*"); found {
		return strings.HasPrefix(text, prefix)
	}
	return pattern == text
}

var templateOperators = strings.NewReplacer(regexp.QuoteMeta("{**}"), ".*", regexp.QuoteMeta("{*}"), "[^/]+")

func pathMatches(pattern, path string) bool {
	if !strings.Contains(pattern, "{*") {
		return wildcard(pattern, path)
	}
	matches, _ := regexp.MatchString("^"+templateOperators.Replace(regexp.QuoteMeta(pattern))+"$", path) // It is quoted.
	return matches
}

func inRange(in *rule.Input, text string, e netpol.Endpoint) match.Truth {
	prefix, err := netip.ParsePrefix(text)
	if address, notAddress := netip.ParseAddr(text); notAddress == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return match.Unreadable(text)
	}
	return netpol.Of(in).InRanges([]netip.Prefix{prefix.Masked()}, e)
}

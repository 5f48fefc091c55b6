package istio

import (
	"regexp"
	"slices"
	"strings"

	securityapi "istio.io/api/security/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Rule matches the calls that meet all of its fields.
type Rule struct {
	// From are alternatives. One is required: everybody is written [Anyone].
	From []Caller
	// Except are callers that it never matches.
	Except []Caller
	// Ports are the pods', or with Targets the Service's or the Gateway's. Empty means
	// all. A rule on HTTP that denies needs them, or it would deny all plain TCP too.
	Ports []int32
	// Methods, Paths and Hosts are alternatives each. A path or a host may start or end with "*".
	Methods, Paths, Hosts []string
	// ExceptMethods and ExceptPaths are those that it never matches.
	ExceptMethods, ExceptPaths []string
	// Tokens are alternatives, written "ISSUER/SUBJECT" or "ISSUER/*". A [JWT] must verify them.
	Tokens []string
	// When must all hold.
	When []Condition
}

// A Condition is on an attribute of a call, such as "request.auth.claims[groups]".
type Condition struct {
	// Key is required.
	Key string
	// Values are alternatives, and Except those that it must not have. At least one is required.
	Values, Except []string
}

var conditionKey = regexp.MustCompile(`^(request\.headers\[[^\]]+\]|request\.auth\.claims(\[[^\]]+\])+|request\.auth\.(principal|audiences|presenter)|` +
	`source\.(ip|namespace|principal|serviceAccount|trustDomain)|remote\.ip|destination\.(ip|port)|connection\.sni)$`)

func (c Condition) readsHTTP() bool { return strings.HasPrefix(c.Key, "request.") }

func (r Rule) readsHTTP() bool {
	return len(slices.Concat(r.Methods, r.Paths, r.Hosts, r.ExceptMethods, r.ExceptPaths, r.Tokens)) > 0 || slices.ContainsFunc(r.When, Condition.readsHTTP)
}

func (r Rule) build(errs *valid.Errors, at *field.Path, action Action, trustDomain string) *securityapi.Rule {
	rule := &securityapi.Rule{From: r.sources(errs, at, action, trustDomain)}
	if action == Deny && r.readsHTTP() && len(r.Ports) == 0 {
		errs.Required(at.Child("Ports"), "the rule would deny all TCP that is not HTTP; list the ports that serve HTTP")
	}
	for i, number := range r.Ports {
		errs.Port(at.Child("Ports").Index(i), number)
	}
	operation := &securityapi.Operation{
		Ports: texts(r.Ports), Hosts: patterns(errs, at.Child("Hosts"), r.Hosts),
		Methods: methods(errs, at.Child("Methods"), r.Methods), NotMethods: methods(errs, at.Child("ExceptMethods"), r.ExceptMethods),
		Paths: paths(errs, at.Child("Paths"), r.Paths), NotPaths: paths(errs, at.Child("ExceptPaths"), r.ExceptPaths),
	}
	if operation.String() != "" {
		rule.To = []*securityapi.Rule_To{{Operation: operation}}
	}
	for i, c := range r.When {
		at := at.Child("When").Index(i)
		if !conditionKey.MatchString(c.Key) {
			errs.Invalid(at.Child("Key"), c.Key, `name one of Istio's attributes, such as "request.headers[x-tenant]" or "request.auth.claims[groups]"`)
		}
		if len(c.Values)+len(c.Except) == 0 {
			errs.Required(at.Child("Values"), "list the values that it must have, or in Except must not")
		}
		rule.When = append(rule.When, &securityapi.Condition{
			Key: c.Key, Values: patterns(errs, at.Child("Values"), c.Values), NotValues: patterns(errs, at.Child("Except"), c.Except),
		})
	}
	return rule
}

func (r Rule) sources(errs *valid.Errors, at *field.Path, action Action, trustDomain string) (from []*securityapi.Rule_From) {
	if len(r.From) == 0 {
		errs.Required(at.Child("From"), "list callers, or match every one with istio.Anyone{}")
	}
	except, tokens := &securityapi.Source{}, patterns(errs, at.Child("Tokens"), r.Tokens)
	for i, caller := range r.Except {
		source := describe(errs, at.Child("Except").Index(i), caller, trustDomain)
		if source.String() == "" && !valid.IsNil(caller) {
			errs.Invalid(at.Child("Except").Index(i), field.OmitValueType{}, "the rule would match nobody; remove it")
		}
		except.Principals, except.Namespaces = append(except.Principals, source.Principals...), append(except.Namespaces, source.Namespaces...)
		except.IpBlocks, except.RemoteIpBlocks = append(except.IpBlocks, source.IpBlocks...), append(except.RemoteIpBlocks, source.RemoteIpBlocks...)
	}
	everybody := false
	for i, caller := range r.From {
		source := describe(errs, at.Child("From").Index(i), caller, trustDomain)
		source.NotPrincipals, source.NotNamespaces, source.RequestPrincipals = except.Principals, except.Namespaces, tokens
		source.NotIpBlocks, source.NotRemoteIpBlocks = except.IpBlocks, except.RemoteIpBlocks
		if action == Ask && len(slices.Concat(source.Principals, source.Namespaces, except.Principals, except.Namespaces, tokens)) > 0 {
			errs.Invalid(at.Child("From").Index(i), field.OmitValueType{}, "an authorizer is asked before identities are known; match by address, or Anyone")
		}
		everybody, from = everybody || source.String() == "", append(from, &securityapi.Rule_From{Source: source})
	}
	if everybody {
		return nil
	}
	return from
}

// patterns checks texts that Istio compares whole, or by their start or their end.
func patterns(errs *valid.Errors, at *field.Path, list []string) []string {
	for i, text := range list {
		if rest, starts := strings.CutPrefix(text, "*"); text == "" || strings.Contains(strings.TrimSuffix(rest, "*"), "*") || starts && strings.HasSuffix(rest, "*") {
			errs.Invalid(at.Index(i), text, `write some text, with at most one "*" at its start or its end`)
		}
	}
	return slices.Clone(list)
}

func paths(errs *valid.Errors, at *field.Path, list []string) []string {
	for i, path := range list {
		if path != "" && path[0] != '/' && path[0] != '*' {
			errs.Invalid(at.Index(i), path, `start it with "/" or "*"`)
		}
	}
	return patterns(errs, at, list)
}

func methods(errs *valid.Errors, at *field.Path, list []string) []string {
	errs.Methods(at, list)
	return slices.Clone(list)
}

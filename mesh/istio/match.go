package istio

import (
	"cmp"
	"strings"

	networkingapi "istio.io/api/networking/v1alpha3"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// buildMatch gives two for a prefix, as Istio's own would let "/api" match "/apis".
func buildMatch(errs *valid.Errors, at *field.Path, m gateway.Match) (matches []*networkingapi.HTTPMatchRequest) {
	valid.OneOf(errs, at.Child("PathType"), m.PathType, gatewayv1.PathMatchPathPrefix, gatewayv1.PathMatchExact, gatewayv1.PathMatchRegularExpression)
	path, isRegex := cmp.Or(m.Path, "/"), m.PathType == gatewayv1.PathMatchRegularExpression
	if !isRegex {
		errs.Path(at.Child("Path"), path)
	}
	uris := []*networkingapi.StringMatch{textMatch(errs, at.Child("Path"), path, isRegex)}
	if stem := strings.TrimSuffix(path, "/"); !isRegex && m.PathType != gatewayv1.PathMatchExact {
		uris = []*networkingapi.StringMatch{{MatchType: &networkingapi.StringMatch_Prefix{Prefix: stem + "/"}}}
		if stem != "" {
			uris = append(uris, textMatch(errs, at, stem, false))
		}
	}
	var method *networkingapi.StringMatch
	if m.Method != "" {
		errs.Method(at.Child("Method"), string(m.Method))
		method = textMatch(errs, at, string(m.Method), false)
	}
	headers := paramMatches(errs, at.Child("Headers"), m.Headers, strings.ToLower)
	query := paramMatches(errs, at.Child("Query"), m.Query, func(name string) string { return name })
	for _, uri := range uris {
		matches = append(matches, &networkingapi.HTTPMatchRequest{Uri: uri, Method: method, Headers: headers, QueryParams: query})
	}
	return matches
}

func paramMatches(errs *valid.Errors, at *field.Path, params []gateway.Param, key func(string) string) map[string]*networkingapi.StringMatch {
	matches := map[string]*networkingapi.StringMatch{}
	for i, p := range params {
		at := at.Index(i)
		if errs.Header(at.Child("Name"), p.Name); matches[key(p.Name)] != nil {
			errs.Invalid(at.Child("Name"), p.Name, "is listed twice; remove one")
		}
		errs.Text(at.Child("Value"), p.Value, "give the value to match")
		matches[key(p.Name)] = textMatch(errs, at.Child("Value"), p.Value, p.Regex)
	}
	return matches
}

func textMatch(errs *valid.Errors, at *field.Path, text string, isRegex bool) *networkingapi.StringMatch {
	if isRegex {
		errs.Pattern(at, text)
		return &networkingapi.StringMatch{MatchType: &networkingapi.StringMatch_Regex{Regex: text}}
	}
	return &networkingapi.StringMatch{MatchType: &networkingapi.StringMatch_Exact{Exact: text}}
}

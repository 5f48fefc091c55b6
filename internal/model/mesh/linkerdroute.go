package mesh

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// routesOf returns those whose parent is one of Linkerd's Servers, oldest first.
func routesOf(in *rule.Input, server corbel.Object) []corbel.Object {
	type byServer map[corbel.Ref][]corbel.Object
	return rule.Shared(in, func(in *rule.Input) byServer {
		index := byServer{}
		routes := slices.Concat(in.Objects(gvk.HTTPRoute), in.Objects(linkerdKind("HTTPRoute")), in.Objects(schema.GroupKind{Group: gvk.GatewayGroup, Kind: "GRPCRoute"}))
		for _, route := range slices.SortedStableFunc(slices.Values(routes), byAge) {
			for _, parent := range tree.As[[]any](route.Object, "spec", "parentRefs") {
				ref := corbel.Ref{Group: LinkerdGroup, Kind: tree.As[string](parent, "kind"), Namespace: route.GetNamespace(), Name: tree.As[string](parent, "name")}
				index[ref] = append(index[ref], route)
			}
		}
		return index
	})[server.Ref()]
}

// HasLinkerdRoutes reports whether the Server of a port takes only the requests of its routes.
func HasLinkerdRoutes(in *rule.Input, w *workload.Workload, port int32) bool {
	server, found := serverOf(in, w, port)
	return found && len(routesOf(in, server)) > 0
}

// routeFor returns the narrowest of a Server's routes that a request matches. A Server with none takes every request.
func routeFor(in *rule.Input, server corbel.Object, request netpol.Request) (best corbel.Ref, found match.Truth) {
	routes := routesOf(in, server)
	switch {
	case len(routes) == 0:
		return best, match.Yes
	case request.Method == "" || request.Path == "":
		return best, match.Maybe("the request's method and path")
	}
	path, _, _ := strings.Cut(request.Path, "?")
	bestRank := []int{-1}
	for _, route := range routes {
		for _, m := range matchesOf(route) {
			kind, value, method := tree.As[string](m, "path", "type"), cmp.Or(tree.As[string](m, "path", "value"), "/"), tree.As[string](m, "method")
			if route.GetKind() != gvk.HTTPRoute.Kind || kind == "RegularExpression" || len(tree.As[[]any](m, "headers"))+len(tree.As[[]any](m, "queryParams")) > 0 {
				return best, match.Maybe("a route that goes only by method and path, in place of " + route.Ref().String())
			}
			stem := strings.TrimSuffix(value, "/")
			rank := []int{len(stem), min(len(method), 1)}
			matches := path == stem || strings.HasPrefix(path, stem+"/")
			if kind == "Exact" {
				matches, rank[0] = path == value, len(path)+1
			}
			if matches && (method == "" || method == request.Method) && slices.Compare(rank, bestRank) > 0 {
				best, bestRank, found = route.Ref(), rank, match.Yes
			}
		}
	}
	return best, found
}

// matchesOf has nil for a rule that matches everything.
func matchesOf(route corbel.Object) (matches []any) {
	for _, r := range tree.As[[]any](route.Object, "spec", "rules") {
		own := tree.As[[]any](r, "matches")
		if matches = append(matches, own...); len(own) == 0 {
			matches = append(matches, nil)
		}
	}
	if len(matches) == 0 {
		return []any{nil}
	}
	return matches
}

// MatchesAll reports whether an HTTPRoute has a rule for every request.
func MatchesAll(route corbel.Object) bool {
	return slices.ContainsFunc(matchesOf(route), func(m any) bool {
		value := cmp.Or(tree.As[string](m, "path", "value"), "/")
		everyPath := tree.As[string](m, "path", "type") != "Exact" && (value == "/" || value == ".*" || value == "/.*" || match.IsVariable(value))
		return everyPath && tree.As[string](m, "method") == "" && len(tree.As[[]any](m, "headers"))+len(tree.As[[]any](m, "queryParams")) == 0
	})
}

package importer

import (
	"cmp"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const regex = string(gatewayv1.PathMatchRegularExpression)

func httpRoute(ref corbel.Ref, o tree.Map) corbel.Block {
	return gateway.HTTPRoute{
		Name: ref.Name, Namespace: ref.Namespace, Labels: read[labels](o, "metadata.labels"), Annotations: read[labels](o, "metadata.annotations"),
		Parents:         each(o, "spec.parentRefs", parent),
		DefaultGateways: text(o, "spec.useDefaultGateways") == "All", Hosts: read[[]string](o, "spec.hostnames"), Rules: each(o, "spec.rules", httpRule),
	}
}

func grpcRoute(ref corbel.Ref, o tree.Map) corbel.Block {
	call := func(m any) gateway.Call {
		return gateway.Call{Service: text(m, "method.service"), Method: text(m, "method.method"), Regex: text(m, "method.type") == regex, Headers: each(m, "headers", param)}
	}
	return gateway.GRPCRoute{
		Name: ref.Name, Namespace: ref.Namespace, Labels: read[labels](o, "metadata.labels"), Annotations: read[labels](o, "metadata.annotations"),
		Parents: each(o, "spec.parentRefs", parent),
		Hosts:   read[[]string](o, "spec.hostnames"),
		Rules: each(o, "spec.rules", func(r any) gateway.GRPCRule {
			return gateway.GRPCRule{Name: nameOf(r), Calls: each(r, "matches", call), Filters: filters(r), Backends: each(r, "backendRefs", backend), Session: session(r)}
		}),
	}
}

func tlsRoute(ref corbel.Ref, o tree.Map) corbel.Block {
	r := layer4(ref, o)
	return gateway.TLSRoute{Name: r.Name, Namespace: r.Namespace, Labels: r.Labels, Annotations: r.Annotations, Parents: r.Parents, Hosts: read[[]string](o, "spec.hostnames"), Backends: r.Backends}
}

func tcpRoute(ref corbel.Ref, o tree.Map) corbel.Block { return layer4(ref, o) }
func udpRoute(ref corbel.Ref, o tree.Map) corbel.Block { return gateway.UDPRoute(layer4(ref, o)) }

func layer4(ref corbel.Ref, o tree.Map) gateway.TCPRoute {
	return gateway.TCPRoute{
		Name: ref.Name, Namespace: ref.Namespace, Labels: read[labels](o, "metadata.labels"), Annotations: read[labels](o, "metadata.annotations"),
		Parents: each(o, "spec.parentRefs", parent), Backends: each(o, "spec.rules[0].backendRefs", backend),
	}
}

func parent(node any) gateway.Parent {
	return gateway.Parent{
		Kind: unless(read[gateway.Kind](node, "kind"), gateway.KindGateway), Name: nameOf(node), Namespace: text(node, "namespace"),
		Listener: text(node, "sectionName"), Port: read[int32](node, "port"),
	}
}

func backend(node any) gateway.Backend {
	b := gateway.Backend{
		Group: text(node, "group"), Kind: text(node, "kind"), Name: nameOf(node), Namespace: text(node, "namespace"),
		Port: read[int32](node, "port"), Share: read[*int32](node, "weight"), Filters: filters(node),
	}
	if b.Group == "" {
		b.Kind = unless(b.Kind, string(gateway.KindService))
	}
	return b
}

func httpRule(node any) gateway.Rule {
	timeout := func(path string) time.Duration {
		if has(node, path) {
			return cmp.Or(duration(node, path), gateway.Forever)
		}
		return 0
	}
	rule := gateway.Rule{
		Name: nameOf(node), Matches: each(node, "matches", match), Filters: filters(node), Backends: each(node, "backendRefs", backend),
		Timeout: timeout("timeouts.request"), BackendTimeout: timeout("timeouts.backendRequest"), Session: session(node),
	}
	if has(node, "retry") {
		rule.Retry = &gateway.Retry{Attempts: read[int](node, "retry.attempts"), Codes: read[[]int](node, "retry.codes"), Backoff: duration(node, "retry.backoff")}
	}
	return rule
}

func duration(node any, path string) time.Duration {
	parsed, _ := time.ParseDuration(text(node, path)) // The comparison finds one that is malformed.
	return parsed
}

func match(node any) gateway.Match {
	return gateway.Match{
		Path: cmp.Or(text(node, "path.value"), "/"), PathType: cmp.Or(read[gatewayv1.PathMatchType](node, "path.type"), gatewayv1.PathMatchPathPrefix),
		Method: read[gatewayv1.HTTPMethod](node, "method"), Headers: each(node, "headers", param), Query: each(node, "queryParams", param),
	}
}

func param(node any) gateway.Param {
	return gateway.Param{Name: nameOf(node), Value: text(node, "value"), Regex: text(node, "type") == regex}
}

func session(rule any) *gateway.Session {
	node := read[any](rule, "sessionPersistence")
	if node == nil {
		return nil
	}
	return &gateway.Session{
		Name: text(node, "sessionName"), InHeader: text(node, "type") == "Header", Lifetime: duration(node, "absoluteTimeout"),
		Permanent: text(node, "cookieConfig.lifetimeType") == "Permanent",
	}
}

func filters(owner any) []gateway.Filter { return each(owner, "filters", filter) }

func filter(node any) gateway.Filter {
	switch text(node, "type") {
	case "RequestHeaderModifier":
		return headers(read[any](node, "requestHeaderModifier"))
	case "ResponseHeaderModifier":
		return gateway.ResponseHeaders(headers(read[any](node, "responseHeaderModifier")))
	case "RequestRedirect":
		f := read[any](node, "requestRedirect")
		return gateway.Redirect{
			Scheme: text(f, "scheme"), Host: text(f, "hostname"), Port: read[int32](f, "port"), Status: read[int](f, "statusCode"),
			Path: text(f, "path.replaceFullPath"), Prefix: text(f, "path.replacePrefixMatch"),
		}
	case "URLRewrite":
		f := read[any](node, "urlRewrite")
		return gateway.Rewrite{Host: text(f, "hostname"), Path: text(f, "path.replaceFullPath"), Prefix: text(f, "path.replacePrefixMatch")}
	case "RequestMirror":
		f := read[any](node, "requestMirror")
		share := 100 * read[float64](f, "fraction.numerator") / cmp.Or(read[float64](f, "fraction.denominator"), 100)
		return gateway.Mirror{To: backend(read[any](f, "backendRef")), Percent: cmp.Or(read[float64](f, "percent"), share)}
	case "CORS":
		f := read[any](node, "cors")
		return gateway.CORS{
			Origins: read[[]string](f, "allowOrigins"), Methods: read[[]gatewayv1.HTTPMethod](f, "allowMethods"), Headers: read[[]string](f, "allowHeaders"),
			Expose: read[[]string](f, "exposeHeaders"), Credentials: read[bool](f, "allowCredentials"), MaxAge: time.Duration(read[int32](f, "maxAge")) * time.Second,
		}
	case "ExternalAuth":
		f := read[any](node, "externalAuth")
		return gateway.ExternalAuth{
			Service: backend(read[any](f, "backendRef")), GRPC: text(f, "protocol") == "GRPC", Path: text(f, "http.path"),
			Headers: append(read[[]string](f, "http.allowedHeaders"), read[[]string](f, "grpc.allowedHeaders")...),
			Forward: read[[]string](f, "http.allowedResponseHeaders"), MaxBody: read[uint16](f, "forwardBody.maxSize"),
		}
	}
	return gateway.Extension{Group: text(node, "extensionRef.group"), Kind: text(node, "extensionRef.kind"), Name: text(node, "extensionRef.name")}
}

func headers(node any) gateway.RequestHeaders {
	byName := func(path string) map[string]string {
		values := map[string]string{}
		for _, header := range each(node, path, param) {
			values[header.Name] = header.Value
		}
		return values
	}
	return gateway.RequestHeaders{Set: byName("set"), Add: byName("add"), Remove: read[[]string](node, "remove")}
}

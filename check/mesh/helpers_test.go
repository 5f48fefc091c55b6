package mesh_test

import (
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/mesh"
)

const (
	inAmbient = "istio.io/dataplane-mode: ambient"
	injected  = "istio-injection: enabled"
)

func only(ids ...string) []check.Rule {
	return slices.DeleteFunc(mesh.Rules(), func(r check.Rule) bool { return !slices.Contains(ids, r.ID) })
}

// release writes a HelmRelease. Spec holds more of its fields, in flow style.
func release(namespace, chart, spec string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: istio-%s, namespace: %s},
 spec: {chart: {spec: {chart: %[1]s, version: 1.31.0}}, %[3]s}}`, chart, namespace, spec)
}

func istiod(values string) string { return release("istio-system", "istiod", "values: {"+values+"}") }

func shop(labels string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {" + labels + "}}}"
}

// deployment writes one of namespace shop, whose pods have its name as their account and their label "app".
func deployment(name, labels, annotations string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: shop}, spec: {template: {
 metadata: {labels: {app: %[1]s, %s}, annotations: {%s}}, spec: {serviceAccountName: %[1]s, containers: [{name: a}]}}}}`, name, labels, annotations)
}

// apiService writes the Service shop/api, whose port 80 leads to 8080.
func apiService(labels, spec string) string {
	return "{apiVersion: v1, kind: Service, metadata: {name: api, namespace: shop, labels: {" + labels + "}}, spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8080}], " + spec + "}}"
}

// istioObject writes one of a group such as "security". Metadata and spec are in flow style.
func istioObject(group, kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s.istio.io/v1, kind: %s, metadata: {%s}, spec: {%s}}", group, kind, metadata, spec)
}

func authorization(spec string) string {
	return istioObject("security", "AuthorizationPolicy", "name: a, namespace: shop", spec)
}

func gatewayOf(class, metadata, listener string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {%s}, spec: {gatewayClassName: %s, listeners: [{name: a, %s}]}}", metadata, class, listener)
}

func edge(class string) string {
	return gatewayOf(class, "name: edge, namespace: shop", "port: 80, protocol: HTTP")
}

const routeToAPI = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a, namespace: shop},
 spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: api, port: 80}]}]}}`

package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/gateway"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestFixtures(t *testing.T) { ruletest.Fixtures(t, gateway.Rules()...) }

func object(kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {name: a, %s}, spec: {%s}}", kind, metadata, spec)
}

func serving(metadata, tls string) string {
	return object("Gateway", metadata, "listeners: [{tls: {"+tls+"}}]")
}

func TestGrantEdges(t *testing.T) {
	const target, tls = "{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: certs}}", "certificateRefs: [{name: tls, namespace: certs}]"
	edge := serving("namespace: edge", tls)
	granted := func(in, from, to string) []string {
		return []string{edge, target, object("ReferenceGrant", "namespace: "+in, "from: [{group: gateway.networking.k8s.io, "+from+"}], to: [{group: '', "+to+"}]")}
	}
	route := func(parent string) string {
		return object("GRPCRoute", "namespace: shop", "parentRefs: ["+parent+"], rules: [{backendRefs: [{name: api, namespace: backend}]}]")
	}
	const fromEdge = "kind: Gateway, namespace: edge"
	refused := []string{"^error gateway/cert-ref-not-permitted "}
	ruletest.Run(t, slices.DeleteFunc(gateway.Rules(), func(r check.Rule) bool { return !strings.HasSuffix(r.ID, "-not-permitted") }), []ruletest.Case{
		{Name: "grant for every Secret", Input: granted("certs", fromEdge, "kind: Secret")},
		{Name: "grant whose namespace is set later", Input: granted("''", fromEdge, "kind: Secret")},
		{Name: "grant that writes core", Input: []string{edge, target, strings.Replace(granted("certs", fromEdge, "kind: Secret")[2], "group: ''", "group: core", 1)}},
		{Name: "grant for another name", Input: granted("certs", fromEdge, "kind: Secret, name: other"), Want: refused},
		{Name: "grant for another kind", Input: granted("certs", "kind: HTTPRoute, namespace: edge", "kind: Secret"), Want: refused},
		{Name: "grant from another namespace", Input: granted("certs", "kind: Gateway, namespace: other", "kind: Secret"), Want: refused},
		{Name: "grant on the wrong side", Input: granted("edge", fromEdge, "kind: Secret"), Want: refused},
		{Name: "same namespace", Input: []string{serving("namespace: certs", tls), target}},
		{Name: "Gateway whose namespace is set later", Input: []string{serving("", tls), target}},
		{Name: "passthrough", Input: []string{serving("namespace: edge", "mode: Passthrough, "+tls), target}},
		{Name: "namespace not in the input", Input: []string{route("{name: a}")}, Lacks: "ReferenceGrants of namespace backend"},
		{Name: "whole cluster", Input: []string{route("{name: a}")}, Complete: true, Want: []string{"^error gateway/backend-ref-not-permitted "}},
		{Name: "mesh route", Input: []string{route("{group: '', kind: Service, name: a}")}, Complete: true},
	})
}

func TestMissingCertificateEdges(t *testing.T) {
	const tls = "certificateRefs: [{name: tls}]"
	with := func(other string) []string { return []string{serving("namespace: kube-system", tls), other} }
	missing := []string{"^error gateway/cert-missing "}
	ruletest.Run(t, gateway.Rules(), []ruletest.Case{
		{Name: "in files", Input: with(""), Want: []string{"^info gateway/cert-missing "}},
		{Name: "in the whole cluster", Complete: true, Input: with(""), Want: missing},
		{Name: "a known chart makes none", Complete: true, Input: with(ruletest.Helm("cilium", "1.20.5", "")), Want: missing},
		{Name: "any other chart may", Complete: true, Input: with(ruletest.Helm("other", "1.0.0", ""))},
		{Name: "Certificate", Complete: true, Input: with("{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {namespace: kube-system}, spec: {secretName: tls}}")},
		{Name: "operator", Complete: true, Input: with("{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {namespace: kube-system}}")},
		{Name: "issuer annotation", Complete: true, Input: []string{serving("annotations: {cert-manager.io/issuer: a}", tls)}},
		{Name: "not a Secret", Complete: true, Input: []string{serving("", "certificateRefs: [{group: example.com, kind: Vault, name: a}]")}},
	})
}

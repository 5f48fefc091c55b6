package mesh_test

import (
	"testing"

	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestRevisionEdges(t *testing.T) {
	canary, old := istiod("revision: canary, revisionTags: [stable]"), "istio.io/rev: old"
	const tag = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a, labels: {istio.io/tag: old}}}"
	found := []string{"^warning .* the revision old;"}
	ruletest.Run(t, only("mesh/revision-missing"), []ruletest.Case{
		{Name: "no istiod", Input: []string{shop(old)}},
		{Name: "a revision", Input: []string{canary, shop("istio.io/rev: canary")}},
		{Name: "a tag", Input: []string{canary, shop("istio.io/rev: stable")}},
		{Name: "a tag's webhook", Input: []string{canary, shop(old), tag}},
		{Name: "the default by name", Input: []string{istiod(""), shop("istio.io/rev: default")}},
		{Name: "the whole cluster", Input: []string{canary, shop(old)}, Complete: true, Want: []string{"^error "}},
		{Name: "unseen values", Input: []string{release("istio-system", "istiod", unseen), shop(old)}},
		{Name: "no default", Input: []string{canary, shop(injected)}, Want: []string{"the revision default;"}},
		{Name: "a default tag", Input: []string{istiod("revision: canary, revisionTags: [default]"), shop(injected + ", " + old)}},
		{Name: "a pod", Input: []string{canary, shop(""), deployment("api", old, "")}, Want: found},
		{Name: "a gateway's pod", Input: []string{canary, deployment("api", old, "inject.istio.io/templates: gateway")}, Want: found},
		{Name: "a pod that opts out", Input: []string{canary, deployment("api", old+", sidecar.istio.io/inject: 'false'", "")}},
		{Name: "its namespace decides", Input: []string{canary, shop("istio.io/rev: canary"), deployment("api", old, "")}},
		{Name: "ztunnel", Input: []string{canary, release("istio-system", "ztunnel", "")}, Want: []string{"^error .* revision: .* the revision default;"}},
		{Name: "ztunnel with an address", Input: []string{canary, release("istio-system", "ztunnel", "values: {xdsAddress: 'istiod.example:15012'}")}},
		{Name: "the validator", Input: []string{canary, release("istio-system", "base", "values: {defaultRevision: old}")}, Want: []string{"^error .* defaultRevision: "}},
	})
}

func TestLinkerdLabelEdges(t *testing.T) {
	const on, off = "linkerd.io/inject: enabled", "linkerd.io/inject: disabled"
	const enrolled = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {" + on + "}}}"
	found := []string{"linkerd.io/inject is a label"}
	ruletest.Run(t, only("mesh/enrolment-conflict"), []ruletest.Case{
		{Name: "a namespace is not enrolled", Input: []string{shop(on)}, Want: found},
		{Name: "a pod is not enrolled", Input: []string{deployment("api", on, "")}, Want: found},
		{Name: "a pod is not spared", Input: []string{enrolled, deployment("api", off, "")}, Want: found},
		{Name: "out either way", Input: []string{shop(off), deployment("api", off, "")}},
		{Name: "in either way", Input: []string{enrolled, deployment("api", on, "")}},
	})
}

func TestPodSecurityEdges(t *testing.T) {
	closed, gateway := shop(injected+", pod-security.kubernetes.io/enforce: restricted"), release("shop", "gateway", "")
	found := []string{"^error .* refuses the init container"}
	ruletest.Run(t, only("mesh/init-vs-pod-security"), []ruletest.Case{
		{Name: "no plugin", Input: []string{closed, istiod("")}, Want: found},
		{Name: "the plugin by its longer name", Input: []string{closed, istiod("pilot: {cni: {enabled: true}}")}},
		{Name: "OpenShift", Input: []string{closed, istiod("global: {platform: openshift}")}},
		{Name: "a gateway has no init container", Input: []string{closed, istiod(""), gateway}},
		{Name: "a chart beside it", Input: []string{closed, istiod(""), gateway, release("shop", "api", "")}, Want: found},
	})
}

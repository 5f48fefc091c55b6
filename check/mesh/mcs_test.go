package mesh_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/mesh"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

// rulesNamed returns those whose ID starts with a prefix.
func rulesNamed(prefix string) []check.Rule {
	return slices.DeleteFunc(mesh.Rules(), func(r check.Rule) bool { return !strings.HasPrefix(r.ID, prefix) })
}

const (
	mcsExported = "{apiVersion: multicluster.x-k8s.io/v1beta1, kind: ServiceExport, metadata: {name: cart, namespace: shop}}"
	mcsService  = "{apiVersion: v1, kind: Service, metadata: {name: cart, namespace: shop}}"
)

func TestMCSDNSEdges(t *testing.T) {
	const (
		imported = "{apiVersion: multicluster.x-k8s.io/v1beta1, kind: ServiceImport, metadata: {name: cart, namespace: shop}}"
		rbac     = "{apiVersion: rbac.authorization.k8s.io/v1, "
		ownRole  = rbac + "kind: ClusterRole, metadata: {name: 'system:coredns'}}"
		role     = rbac + "kind: ClusterRole, metadata: {name: mcs}, rules: [{apiGroups: ['*'], resources: [serviceimports], verbs: [list, watch]}]}"
		server   = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system}, spec: {template: {spec: {serviceAccountName: coredns,
 volumes: [{name: a, configMap: {name: coredns}}], containers: [{name: coredns, image: "coredns/coredns:1.11.3"}]}}}}`
		zone  = "{apiVersion: corbel.dev/v1, kind: Amendment, of: ConfigMap kube-system/coredns, multiclusterZone: {key: Corefile, zone: clusterset.local}}"
		image = "{apiVersion: corbel.dev/v1, kind: Amendment, of: Deployment.apps kube-system/coredns, minimumImage: {container: coredns, version: 1.12.2}}"
	)
	config := func(text string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system}, data: {Corefile: " + strconv.Quote(text) + "}}"
	}
	bound := func(account string) string {
		return rbac + "kind: ClusterRoleBinding, metadata: {name: a}, roleRef: {name: mcs}, subjects: [{kind: ServiceAccount, namespace: kube-system, name: " + account + "}]}"
	}
	plain, serving := config(". {\n kubernetes cluster.local\n}"), config(". {\n kubernetes a.local b.local {\n multicluster b.local\n }\n}")
	newer := strings.Replace(server, "1.11.3", "1.13.0", 1)
	ruletest.Run(t, rulesNamed("mesh/mcs-dns"), []ruletest.Case{
		{Name: "unused", Input: []string{plain, server}},
		{Name: "no Corefile", Input: []string{imported}, Lacks: "CoreDNS's ConfigMap"},
		{Name: "an import", Input: []string{plain, imported}, Want: []string{"^error .* has no multicluster option"}},
		{Name: "only an export", Input: []string{plain, mcsExported}, Want: []string{"^warning "}},
		{Name: "another zone", Input: []string{serving, imported}},
		{Name: "a node's cache", Input: []string{config(". {\n forward . 10.96.0.10\n}"), imported}},
		{Name: "forwarded", Input: []string{config(". {\n kubernetes a\n}\nclusterset.local {\n forward . 10.96.0.11\n}"), imported}},
		{Name: "other files", Input: []string{config(". {\n kubernetes a\n}\nimport custom/*.server"), imported}},
		{Name: "Cilium does it", Input: []string{plain, imported, ruletest.Helm("cilium", "1.20.5", "values: {clustermesh: {mcsapi: {corednsAutoConfigure: {enabled: true}}}}")}},
		{Name: "amended", Input: []string{plain, server, imported, zone, image}},
		{Name: "amended but old", Input: []string{plain, server, zone}, Want: []string{"CoreDNS 1.11.3 has no multicluster option"}},
		{Name: "a role of its own", Input: []string{serving, newer, ownRole, role, bound("coredns")}},
		{Name: "another's role", Input: []string{serving, newer, ownRole, role, bound("other")}, Want: []string{"^warning .* no right"}},
		{Name: "the whole cluster", Input: []string{serving, ownRole}, Complete: true, Want: []string{"^error .* no ServiceImport CRD", "^error .* no right"}},
	})
}

func TestMCSExportEdges(t *testing.T) {
	meshed := func(more string) string {
		return ruletest.Helm("cilium", "1.20.5", "values: {clustermesh: {useAPIServer: true"+more+"}}")
	}
	controller := meshed(", mcsapi: {enabled: true}")
	ruletest.Run(t, rulesNamed("mesh/mcs-export"), []ruletest.Case{
		{Name: "a team's files", Input: []string{mcsExported, mcsService}},
		{Name: "no Service", Input: []string{mcsExported}, Want: []string{"^info .* Service shop/cart is not in the input"}},
		{Name: "nothing in the whole cluster", Input: []string{mcsExported}, Complete: true, Want: []string{"^error .* is not in the input", "^error .* no controller"}},
		{Name: "Cilium", Input: []string{mcsExported, mcsService, controller}, Complete: true},
		{Name: "switched off", Input: []string{mcsExported, mcsService, meshed("")}, Want: []string{"^warning .* clustermesh.mcsapi.enabled: "}},
		{Name: "Submariner", Input: []string{mcsExported, mcsService, meshed(""), ruletest.Helm("submariner-operator", "0.20.0", "")}, Complete: true},
	})
	findings := func(peer ...string) []check.Finding {
		east := ruletest.Read(t, peer...)
		east.Facts.Name = "east"
		return check.Run(ruletest.Read(t, mcsExported, mcsService), check.Options{NoBuiltIn: true, Rules: rulesNamed("mesh/mcs-export"), Peers: []*corbel.Bundle{east}}).Findings
	}
	require.Len(t, findings(controller), 1)
	assert.Equal(t, "cluster east has no namespace shop", findings(controller)[0].Message)
	assert.Empty(t, findings(controller, mcsService))
	assert.Empty(t, findings(meshed("")))
}

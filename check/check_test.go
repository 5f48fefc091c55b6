package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/cni/cilium"
	"github.com/corbel-sdk/corbel/examples/platform/prod"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/charttest"
	"github.com/corbel-sdk/corbel/internal/parallel"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const (
	exclusive = "mesh/cilium-cni-exclusive"
	widget    = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"
)

var (
	defaultCilium = ruletest.Helm("cilium", "1.20.5", "")
	istioCNI      = ruletest.Helm("istio-cni", "1.31.0", "")
)

func rulesOf(findings []check.Finding) []string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return ids
}

func TestPlatformExampleIsCleanAndUnchanged(t *testing.T) {
	b, err := prod.Cluster().Render()
	require.NoError(t, err)
	var crds []corbel.Object
	for _, m := range b.Manifests {
		crds = append(crds, charttest.Manifest(t, m)...)
	}
	// Runs at the same time share nothing, which the race detector holds them to.
	parallel.Each(2, func(int) {
		report := check.Run(b, check.Options{CRDs: crds})
		assert.Equal(t, []string{"gateway/cert-missing"}, rulesOf(report.Findings))
		assert.Empty(t, report.AtLeast(check.Warning))
		assert.Empty(t, report.WithoutSchema)
		assert.Empty(t, report.MissingFacts)
	})
	fresh, err := prod.Cluster().Render()
	require.NoError(t, err)
	assert.Equal(t, fresh, b)
}

func TestFindingInARenderedBundleNamesItsBlock(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{}, cilium.Install{Version: "1.20.5", Values: corbel.Values{"cni-exclusive": false}})
	findings := check.Run(b, check.Options{}).Findings
	require.Len(t, findings, 1)
	assert.JSONEq(t, `{"kind":"Release","namespace":"kube-system","name":"cilium","field":"cni-exclusive","block":"cilium.Install"}`,
		tree.Format(findings[0].At))
}

func TestStableJSONFields(t *testing.T) {
	report, err := tree.From(check.Run(ruletest.Read(t, defaultCilium, istioCNI), check.Options{}))
	require.NoError(t, err)
	for field, want := range map[string]string{
		"objects": "2", "findings[0].rule": exclusive, "findings[0].severity": "error", "findings[0].message": ".+", "findings[0].fix": ".+",
		"findings[0].at.file": "<stdin>", "findings[0].at.line": "1", "findings[0].at.kind": "HelmRelease",
		"findings[0].at.namespace": "kube-system", "findings[0].at.name": "cilium", "findings[0].at.field": "cni.exclusive",
		"findings[0].related[0].file": "<stdin>", "findings[0].related[0].line": "4", "findings[0].related[0].kind": "HelmRelease",
		"findings[0].related[0].name": "istio-cni", "findings[0].related[0].message": ".+",
	} {
		value, found := tree.Get(report, tree.Split(field)...)
		assert.True(t, found, field)
		assert.Regexp(t, "^"+want+"$", tree.Format(value), field)
	}
	assert.JSONEq(t, `{"findings":[],"objects":0,"releases":0}`, tree.Format(check.Run(nil, check.Options{})))
}

func TestReportSaysWhatItCouldNotJudge(t *testing.T) {
	report := check.Run(ruletest.Read(t, ruletest.Helm("cilium", "1.99.0", ""), istioCNI, widget, widget), check.Options{})
	assert.Empty(t, report.Findings)
	assert.Equal(t, map[string]int{"Widget.example.com": 2, "HelmRelease.helm.toolkit.fluxcd.io": 2}, report.WithoutSchema)
	require.Len(t, report.MissingFacts, 1)
	assert.Contains(t, report.MissingFacts[0].Fact, "a version of chart cilium")
	assert.Equal(t, []string{"cni/default-pool-overlap", exclusive}, report.MissingFacts[0].Rules)
}

func TestFindingsAreInOrderOfLineAndRulesCanBeChosen(t *testing.T) {
	b := ruletest.Read(t, defaultCilium, istioCNI, "{apiVersion: v1, kind: Pod}")
	assert.Equal(t, []string{exclusive, "schema/invalid-value"}, rulesOf(check.Run(b, check.Options{}).Findings))
	assert.Empty(t, check.Run(b, check.Options{NoBuiltIn: true, Rules: []check.Rule{{ID: "my/quiet", Run: func(*check.Pass) {}}}}).Findings)
}

package check_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

const soundPort, faultyPort = "{port: 80}", "{port: 81, prot: TCP}"

func checkPorts(t *testing.T, ports ...string) check.Report {
	t.Helper()
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {ports: [%s]}}"
	return check.Run(ruletest.Read(t, fmt.Sprintf(service, strings.Join(ports, ", "))), check.Options{})
}

func sampleBaseline(t *testing.T) check.Baseline {
	t.Helper()
	data, err := os.ReadFile("testdata/baseline-v1.yaml")
	require.NoError(t, err)
	baseline, err := check.ParseBaseline("sample", data)
	require.NoError(t, err)
	return baseline
}

// The sample is never rewritten: every release must open it.
func TestTheFirstBaselineFormatStillOpens(t *testing.T) {
	made := check.NewBaseline(checkPorts(t, soundPort, faultyPort))
	assert.Equal(t, sampleBaseline(t), made)
	for _, baseline := range []check.Baseline{made, check.NewBaseline(check.Report{})} {
		data, err := baseline.Encode()
		require.NoError(t, err)
		again, err := check.ParseBaseline("written", data)
		require.NoError(t, err)
		assert.Equal(t, baseline, again)
	}
}

func TestABaselineToleratesOnlyWhatItLists(t *testing.T) {
	for name, test := range map[string]struct {
		ports []string
		shown []corbel.Path
		stale int
	}{
		"the same":             {ports: []string{soundPort, faultyPort}},
		"reordered":            {ports: []string{faultyPort, soundPort}},
		"one more like it":     {ports: []string{faultyPort, faultyPort}, shown: []corbel.Path{"spec.ports[0].prot"}},
		"another in its place": {ports: []string{soundPort, "{port: 81, nme: a}"}, shown: []corbel.Path{"spec.ports[1].nme"}, stale: 1},
		"mended":               {ports: []string{soundPort}, stale: 1},
	} {
		t.Run(name, func(t *testing.T) {
			before := checkPorts(t, test.ports...)
			after := sampleBaseline(t).Apply(before)
			var shown []corbel.Path
			for _, f := range after.Findings {
				shown = append(shown, f.At.Field)
			}
			assert.Equal(t, test.shown, shown)
			assert.Len(t, after.Silenced, len(before.Findings)-len(shown))
			assert.Len(t, after.Stale, test.stale)
		})
	}
}

func TestAFindingThatGetsWorseLeavesTheBaseline(t *testing.T) {
	baseline := sampleBaseline(t)
	baseline.Entries[0].Severity = check.Warning
	assert.Len(t, baseline.Apply(checkPorts(t, soundPort, faultyPort)).Findings, 1)
}

func TestABaselineHoldsNoValue(t *testing.T) {
	report := checkPorts(t, "{port: hunter2}", "{port: 80, password=hunter3}")
	require.Len(t, report.Findings, 2)
	data, err := check.NewBaseline(report).Encode()
	require.NoError(t, err)
	assert.NotContains(t, string(data), "hunter")
}

func TestABadBaselineIsRefused(t *testing.T) {
	const header = "apiVersion: corbel.dev/v1\nkind: Baseline\n"
	for text, want := range map[string]string{
		"":    "old.yaml: it has 0 documents",
		"[1]": "this is not corbel's Baseline",
		"apiVersion: corbel.dev/v2\nkind: Baseline":                             "upgrade corbel",
		header + "findings:\n- {rule: a/b, severity: error, count: 1, line: 3}": `old.yaml:4: unknown field "findings[0].line"`,
		header + "findings:\n- {rule: a/b, severity: error}":                    "old.yaml:4: an entry needs",
		header + "findings:\n- {rule: a/b, severity: fatal, count: 1}":          `"fatal" is not a severity`,
		header + "findings:\n- {rule: a/b, severity: error, count: '1'}":        `old.yaml:4: the count "1" is text`,
		header + "<<<<<<< HEAD\nfindings: []":                                   "old.yaml:",
	} {
		_, err := check.ParseBaseline("old.yaml", []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

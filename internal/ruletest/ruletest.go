// Package ruletest runs the checker's rules over fixtures.
package ruletest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/golden"
	"github.com/corbel-sdk/corbel/manifest"
)

// Fixtures holds each rule to testdata/<name>: its findings in bad/ must be
// those of bad.golden, and no built-in rule may find anything in good/. If there
// is a previous/, both are changes to it, and a peer/ is another cluster of their mesh.
func Fixtures(t *testing.T, rules ...check.Rule) {
	t.Helper()
	for _, r := range rules {
		t.Run(path.Base(r.ID), func(t *testing.T) {
			dir := filepath.Join("testdata", path.Base(r.ID))
			previous, peers := optional(t, filepath.Join(dir, "previous")), []*corbel.Bundle{optional(t, filepath.Join(dir, "peer"))}
			bad, err := manifest.Read(filepath.Join(dir, "bad"))
			require.NoError(t, err)
			findings := check.Run(bad, check.Options{NoBuiltIn: true, Rules: []check.Rule{r}, Previous: previous, Peers: peers}).Findings
			require.NotEmpty(t, findings)
			golden.Match(t, filepath.Join(dir, "bad.golden"), describe(findings))

			good, err := manifest.Read(filepath.Join(dir, "good"))
			require.NoError(t, err)
			assert.Empty(t, describe(check.Run(good, check.Options{Previous: previous, Peers: peers}).Findings))
		})
	}
}

func optional(t *testing.T, dir string) *corbel.Bundle {
	t.Helper()
	if _, err := os.Stat(dir); err != nil {
		return nil
	}
	b, err := manifest.Read(dir)
	require.NoError(t, err)
	return b
}

func describe(findings []check.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "%s:%d: %s: %s\n  at:  %s\n  >    %s\n  why: %s\n  fix: %s\n",
			filepath.Base(f.At.File), f.At.Line, f.Severity, f.Message, f.At.Subject(), strings.TrimSpace(f.At.Text), f.Why, f.Fix)
		for _, r := range f.Related {
			fmt.Fprintf(&text, "  see: %s:%d: %s: %s\n", filepath.Base(r.File), r.Line, r.Subject(), r.Message)
		}
	}
	return text.String()
}

// Read reads YAML documents as one bundle.
func Read(t *testing.T, documents ...string) *corbel.Bundle {
	t.Helper()
	b, err := manifest.Reader{Stdin: strings.NewReader(strings.Join(documents, "\n---\n"))}.Read("-")
	require.NoError(t, err)
	return b
}

// Broken renders a cluster with more blocks, and lists the rule of each error and warning.
func Broken(t *testing.T, c corbel.Cluster, more ...corbel.Block) (rules []string) {
	t.Helper()
	for _, finding := range check.Run(blocktest.Render(t, c, more...), check.Options{}).AtLeast(check.Warning) {
		rules = append(rules, finding.Rule)
	}
	return rules
}

// Helm writes a Flux HelmRelease. Spec holds more of its fields, in flow style.
func Helm(chart, version, spec string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: kube-system},
 spec: {chart: {spec: {chart: %[1]s, version: %q}}, %s}}`, chart, version, spec)
}

// A Case is an input, and what some rules make of it.
type Case struct {
	Name     string
	Input    []string
	Facts    corbel.Facts
	Complete bool
	// Peer is another cluster's input.
	Peer []string
	// Want has a regular expression for each finding, which is matched against
	// "severity rule-id field: message; fix".
	Want []string
	// Lacks is a part of a missing fact. Empty means that none is missing.
	Lacks string
}

// Run runs the rules over each case. A surplus finding fails as a missing one does.
func Run(t *testing.T, rules []check.Rule, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			b := Read(t, c.Input...)
			b.Facts = c.Facts
			options := check.Options{NoBuiltIn: true, Rules: rules, Complete: c.Complete}
			if c.Peer != nil {
				options.Peers = []*corbel.Bundle{Read(t, c.Peer...)}
			}
			report := check.Run(b, options)
			require.Len(t, report.Findings, len(c.Want), describe(report.Findings))
			for i, f := range report.Findings {
				assert.Regexp(t, c.Want[i], fmt.Sprintf("%s %s %s: %s; %s", f.Severity, f.Rule, f.At.Field, f.Message, f.Fix))
			}
			if c.Lacks == "" {
				assert.Empty(t, report.MissingFacts)
			} else {
				assert.Contains(t, fmt.Sprint(report.MissingFacts), c.Lacks)
			}
		})
	}
}

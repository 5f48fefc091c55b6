package fleet_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/fleet"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/ruletest"
)

func TestProfilesAgainstTheProviderFile(t *testing.T) {
	rules := slices.DeleteFunc(fleet.Rules(), func(r check.Rule) bool { return r.ID != "fleet/profile-no-provider" })
	require.Len(t, rules, 1)
	const (
		both = "accessProviders: [{name: google}, {name: secretreader}]"
		old  = "credentialProviders: [{name: eks}]"
	)
	eks := []string{"eks"}
	for name, c := range map[string]struct {
		group, status   string
		local           []string
		complete, lacks bool
		want            string
	}{
		"any offer will do":          {status: both, local: []string{"eks", "secretreader"}},
		"none is configured":         {status: both, local: eks, want: `^error .*\["google" "secretreader"\].*\["eks"\]; add one`},
		"a name is nearly right":     {status: both, local: []string{"secret-reader"}, want: `^error .*"secret-reader" is meant for "secretreader"`},
		"the file is unknown":        {status: both, lacks: true},
		"the old field, and a file":  {status: old, local: eks, want: `^error .*only credentialProviders`},
		"the old field, and no file": {status: old, want: `^warning .*only credentialProviders`},
		"the old field is no match":  {status: old + ", " + both, local: eks, want: `^error .*offers`},
		"both fields":                {status: old + ", accessProviders: [{name: eks}]", local: eks},
		"no status yet":              {local: eks},
		"no status in the cluster":   {local: eks, complete: true, want: `^error .*offers no access provider`},
		"no status, and no file":     {complete: true},
		"an offer has no name":       {status: "accessProviders: [{cluster: {}}, 7]", local: eks},
		"Sveltos's kind":             {group: "config.projectsveltos.io/v1beta1", local: eks, complete: true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.group == "" {
				c.group = "multicluster.x-k8s.io/v1alpha1"
			}
			bundle := ruletest.Read(t, "{apiVersion: "+c.group+", kind: ClusterProfile, metadata: {name: a, namespace: fleet}, status: {"+c.status+"}}")
			outcome := rules[0].Check(rule.NewInput(bundle, rule.Context{AccessProviders: c.local, Complete: c.complete}))
			assert.Equal(t, c.lacks, len(outcome.Lacks) > 0)
			if c.want == "" {
				assert.Empty(t, outcome.Findings)
				return
			}
			require.Len(t, outcome.Findings, 1)
			found := outcome.Findings[0]
			assert.Regexp(t, c.want, found.Severity.String()+" "+found.Message+"; "+found.Fix)
		})
	}
}

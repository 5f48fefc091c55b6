package flux_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/flux"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var (
	podinfo = corbel.Release{Name: "web", Namespace: "shop", Chart: "podinfo", Version: "6.14.0", Source: corbel.Repository("https://charts.example.com")}
	git     = flux.GitRepository{Name: "git", URL: "ssh://git@example.com/a", Revision: flux.Tag("v1")}
)

func TestMistakes(t *testing.T) {
	local := podinfo
	local.Source, local.Version = corbel.Dir("chart"), "6.x"
	for _, c := range []struct {
		block corbel.Block
		want  []string
	}{
		{flux.Instance{Version: "0.49.0", Flux: "2.x"}, []string{"Flux"}},
		{flux.GitRepository{Name: "a", URL: "git@example.com:a", Revision: flux.Digest("sha256:a")}, []string{"URL", "Revision"}},
		{flux.OCIRepository{Name: "a", URL: "oci://example.com/a:v1", Interval: -time.Second}, []string{"URL", "Revision", "Interval"}},
		{flux.HelmRelease{Name: "a", Release: local, ChartRef: true}, []string{"ChartRef", "Release.Source", "Release.Version"}},
		{
			flux.HelmRelease{Name: "a", Release: podinfo, DependsOn: []flux.Dependency{{Name: "a"}}, ValuesFrom: []flux.ValuesSource{{}}, Kubeconfig: flux.Kubeconfig{Key: "a"}},
			[]string{"DependsOn[0].Name", "ValuesFrom[0].Store", "Kubeconfig.Secret"},
		},
		{
			flux.Kustomization{NoWait: true, WaitFor: []flux.Awaited{{Name: "a"}}, Substitute: map[string]string{"a-b": ""}, Source: (*flux.GitRepository)(nil)},
			[]string{"Name", "Source", "NoWait", "WaitFor[0].Kind", "Substitute[a-b]"},
		},
	} {
		assert.ElementsMatch(t, c.want, blocktest.Fields(t, corbel.Cluster{}, c.block))
	}
}

func TestATokenInAURLIsNotRepeated(t *testing.T) {
	_, err := flux.GitRepository{Name: "a", URL: "https://hunter2@example.com/a", Revision: flux.Branch("main")}.Object()
	require.ErrorContains(t, err, "holds credentials")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestApplyFollowsFluxsOwnOrder(t *testing.T) {
	var edges []string
	for _, edge := range blocktest.Render(t, corbel.Cluster{}, flux.Install{Version: "2.18.3"}, git,
		flux.Kustomization{Name: "a", Source: git, DependsOn: []flux.Dependency{{Name: "b"}}}, flux.Kustomization{Name: "b", Source: git}).Edges {
		edges = append(edges, edge.First.Name+" > "+edge.Then.Name)
	}
	assert.Subset(t, edges, []string{
		"flux.Install > flux.GitRepository git", "flux.GitRepository git > flux.Kustomization b", "flux.Kustomization b > flux.Kustomization a",
	})
}

func TestTheCheckerSeesOnlyWhatIsKnownOfThisCluster(t *testing.T) {
	mistyped := corbel.Release{Name: "a", Namespace: "a", Chart: "traefik", Version: "41.3.0", Source: podinfo.Source, Values: corbel.Values{"replicaz": 2}}
	assert.Equal(t, []string{"chart/unknown-key"}, ruletest.Broken(t, corbel.Cluster{}, flux.HelmRelease{Name: "a", Release: mistyped}))
	assert.Empty(t, ruletest.Broken(t, corbel.Cluster{}, flux.HelmRelease{Name: "a", Release: mistyped, Kubeconfig: flux.Kubeconfig{Secret: "spoke"}}))

	b := blocktest.Render(t, corbel.Cluster{}, flux.HelmRelease{Name: "a", Release: podinfo, ValuesFrom: []flux.ValuesSource{{Store: flux.Secret("more")}}})
	require.Len(t, b.Unknown, 1)
	assert.Equal(t, podinfo.Ref(), b.Unknown[0].Of)
	assert.Empty(t, b.Releases)
}

func TestFluxFetchesFromTheMirror(t *testing.T) {
	b := blocktest.Render(t, corbel.Cluster{Mirror: corbel.Mirror{Server: "https://files.example.com"}}, flux.HelmRelease{Name: "a", Release: podinfo})
	i := slices.IndexFunc(b.Objects, func(o corbel.Object) bool { return o.GetKind() == "HelmRepository" })
	require.GreaterOrEqual(t, i, 0)
	assert.Equal(t, "https://files.example.com/charts.example.com", tree.As[string](b.Objects[i].Object, "spec", "url"))
}

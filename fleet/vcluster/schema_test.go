//go:build upstream

package vcluster_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/blocktest"
)

func TestTheChartsSchemaTakesEveryValue(t *testing.T) {
	chart, err := loader.Load(filepath.Join(os.Getenv("CORBEL_SHARED"), "upstream", "vcluster", "charts", "vcluster"))
	require.NoError(t, err)
	validate := func(values corbel.Values) error {
		merged, err := chartutil.CoalesceValues(chart, values)
		require.NoError(t, err)
		return chartutil.ValidateAgainstSchema(chart, merged)
	}
	require.ErrorContains(t, validate(corbel.Values{"controlPlain": true}), "controlPlain")

	releases := blocktest.Render(t, bare, variety(nil)...).Releases
	require.Len(t, releases, 6)
	for _, release := range releases {
		require.NoError(t, validate(release.Values), release.Name)
	}
}

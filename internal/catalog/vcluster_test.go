//go:build upstream

package catalog_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// Many of vCluster's keys are only in its schema.
func TestVClustersTableHasItsValuesAndItsSchema(t *testing.T) {
	read := func(name string) any {
		file := filepath.Join(os.Getenv("CORBEL_SHARED"), "upstream", "vcluster", "charts", "vcluster", name)
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		documents, err := yamldoc.Parse(file, text)
		require.NoError(t, err)
		require.Len(t, documents, 1)
		return documents[0].Value
	}
	keys := catalog.For(catalog.VCluster, "0.36")
	assert.Greater(t, agree(t, keys, read("values.yaml")), 300)
	assert.ElementsMatch(t, tree.Keys(tree.As[tree.Map](read("values.schema.json"), "properties")), tree.Keys(keys.Children))
}

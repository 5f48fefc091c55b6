//go:build upstream

package catalog_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

func TestTablesAgreeWithUpstreamsValues(t *testing.T) {
	root := os.Getenv("CORBEL_SHARED")
	require.NotEmpty(t, root, "set CORBEL_SHARED to the folder that holds upstream/")
	for chart, minor := range map[catalog.Chart]string{
		catalog.Cilium: "1.20", catalog.Calico: "3.32", catalog.AWSVPC: "1.23",
		catalog.EBS: "2.64", catalog.EFS: "4.4", catalog.FSx: "1.17", catalog.MountpointS3: "2.7", catalog.RunnerController: "0.14",
		catalog.LinkerdControlPlane: "2026.6", catalog.LinkerdCNI: "2026.6", catalog.LinkerdMulticluster: "2026.6",
	} {
		t.Run(string(chart), func(t *testing.T) {
			files, err := filepath.Glob(filepath.Join(root, "upstream", "*", "charts", string(chart), "values.yaml"))
			require.NoError(t, err)
			require.Len(t, files, 1)
			text, err := os.ReadFile(files[0])
			require.NoError(t, err)
			documents, err := yamldoc.Parse(files[0], text)
			require.NoError(t, err)
			require.Len(t, documents, 1)
			assert.Greater(t, agree(t, catalog.For(chart, minor), documents[0].Value), 15)
		})
	}
}

// agree returns the number of defaults that it compared.
func agree(t *testing.T, key *catalog.Key, value any) (compared int) {
	t.Helper()
	fields, isMap := value.(tree.Map)
	if strings.HasSuffix(strings.ToLower(key.Path), "image") || key.Path == "linkerdVersion" {
		assert.Subset(t, tree.Keys(key.Children), tree.Keys(fields), key.Path)
		return 0 // Tags and digests change with each patch release.
	}
	if !isMap && len(tree.Format(value)) <= 100 {
		assert.True(t, key.HasDefault, key.Path)
		if value != nil || key.Default != "" { // A template takes the two alike.
			assert.Equal(t, value, key.Default, key.Path)
		}
		return 1
	}
	for name, child := range fields {
		if assert.Contains(t, tree.Keys(key.Children), name, key.Path) {
			compared += agree(t, key.Children[name], child)
		}
	}
	return compared
}

// Most of the scale set's keys are only in the comments of its values.
func TestRunnerTablesHaveTheKeysInComments(t *testing.T) {
	topLevel := regexp.MustCompile(`(?m)^(?:# )?([a-z]\w+):(?: [\d"{[].*)?$`)
	for _, chart := range []catalog.Chart{catalog.RunnerController, catalog.RunnerScaleSet} {
		text, err := os.ReadFile(filepath.Join(os.Getenv("CORBEL_SHARED"), "upstream", "actions-runner-controller", "charts", string(chart), "values.yaml"))
		require.NoError(t, err)
		matches := topLevel.FindAllStringSubmatch(string(text), -1)
		assert.Greater(t, len(matches), 15)
		for _, match := range matches {
			// The controller's values show what may go in its contexts and resources without indenting it.
			if !slices.Contains([]string{"fsGroup", "capabilities", "runAsUser", "limits", "requests"}, match[1]) {
				assert.NotNil(t, catalog.For(chart, "0.14").Find(match[1]), "%s: %s", chart, match[1])
			}
		}
	}
}

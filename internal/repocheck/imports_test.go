package repocheck

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// depguard sees only direct imports, and these could also come in through internal.
func TestWhatIsLinked(t *testing.T) {
	linked := func(patterns ...string) string {
		list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, patterns...)...)
		list.Dir = root
		packages, err := list.Output()
		require.NoError(t, err)
		return string(packages)
	}
	const heavy, blocks = `helm\.sh/|k8s\.io/client-go/`, `(?m)corbel/(cni|mesh|gateway|kernel|storage)(/|$)`
	assert.Regexp(t, heavy, linked("./deploy"))
	assert.NotRegexp(t, heavy, linked(".", "./need", "./cni/...", "./mesh/...", "./gateway/...", "./kernel/...", "./storage/...",
		"./fleet", "./fleet/arc", "./fleet/argo", "./fleet/flux", "./fleet/rke2", "./fleet/sveltos", "./fleet/vcluster", "./manifest"))
	assert.NotContains(t, linked("./cmd/corbel"), "aws-sdk-go")
	assert.Regexp(t, blocks, linked("./examples/..."))
	assert.NotRegexp(t, blocks, linked("./check/...", "./deploy", "./manifest"))
}

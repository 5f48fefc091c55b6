//go:build upstream

package importer_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/manifest/importer"
)

// TestRenderedExamplesComeBack is among the slow tests, as it links a program for each example.
func TestRenderedExamplesComeBack(t *testing.T) {
	for _, name := range []string{"addons", "charts", "database", "flows", "gatewaypool", "knative", "lattice", "override", "shadow", "spokes"} {
		t.Run(name, func(t *testing.T) {
			var stderr strings.Builder
			run := exec.CommandContext(t.Context(), "go", "run", "-ldflags=-s -w", "../../examples/"+name, "render")
			run.Stderr = &stderr
			text, err := run.Output()
			require.NoError(t, err, stderr.String())
			in := parse(t, string(text))
			program, out := imported(t, in, importer.Options{WithSecrets: true})
			assertSame(t, in, out, program)
			t.Logf("%d typed, %d raw\n%s", program.Typed, program.Raw, notesOf(program))
		})
	}
}

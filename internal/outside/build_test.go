//go:build outside

package outside

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkFirstBuild has an empty build cache. Its peer uses Gateway API's own types, and nothing of corbel.
func BenchmarkFirstBuild(b *testing.B) {
	for _, program := range []string{"typesonly", "gatewayonly"} {
		b.Run(program, func(b *testing.B) {
			binary := filepath.Join(b.TempDir(), program)
			for b.Loop() {
				run(b, ".", []string{"GOCACHE=" + b.TempDir(), "CGO_ENABLED=0"}, "go", "build", "-o", binary, "./testdata/"+program)
			}
			built, err := os.Stat(binary)
			require.NoError(b, err)
			b.ReportMetric(float64(built.Size())/(1<<20), "MiB")
		})
	}
}

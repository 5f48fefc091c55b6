package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/examples/fleet/regions"
	"github.com/corbel-sdk/corbel/fleet/rollout"
)

const fleetSize = "CORBEL_FLEET_SIZE"

// BenchmarkFleet renders and checks 100 and 1,000 clusters of the platform example.
// Each run is a process of its own, so that its peak memory is its own too.
func BenchmarkFleet(b *testing.B) {
	if size, err := strconv.Atoi(os.Getenv(fleetSize)); err == nil {
		checkFleet(b, size)
		return
	}
	seconds, mebibytes := map[int][]float64{}, map[int][]float64{}
	for b.Loop() {
		for _, size := range []int{100, 1000} {
			run := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkFleet$", "-test.benchtime=1x")
			run.Env = append(os.Environ(), fmt.Sprint(fleetSize, "=", size))
			started := time.Now()
			output, err := run.CombinedOutput()
			require.NoError(b, err, "%s", output)
			usage, _ := run.ProcessState.SysUsage().(*syscall.Rusage)
			seconds[size], mebibytes[size] = append(seconds[size], time.Since(started).Seconds()), append(mebibytes[size], float64(usage.Maxrss)/1024)
		}
	}
	for unit, samples := range map[string]map[int][]float64{"s": seconds, "MiB": mebibytes} {
		median := func(size int) float64 { return slices.Sorted(slices.Values(samples[size]))[len(samples[size])/2] }
		b.ReportMetric(median(100), "100-"+unit)
		b.ReportMetric(median(1000), "1000-"+unit)
		b.ReportMetric(median(1000)/median(100), "growth-"+unit)
	}
	b.ReportMetric(0, "ns/op")
}

func checkFleet(b *testing.B, size int) {
	b.Helper()
	names := make([]string, size-1)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	f := regions.Fleet(names...)
	last := &f.Members[size-1].Cluster
	last.Network.Nodes = last.Network.Pods // One fault is planted, to show that the check ran.
	for b.Loop() {
		reports, err := rollout.Check(f, check.Options{})
		require.NoError(b, err)
		require.Len(b, reports, size)
		found := check.Merge(reports).AtLeast(check.Error)
		require.NotEmpty(b, found)
		require.Equal(b, []string{last.Name}, found[0].Clusters)
	}
}

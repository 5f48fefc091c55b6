//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/upstream"
)

// A checker is a program that is given a folder as its last argument.
type checker struct {
	name    string
	command []string
	// clean is what it prints of a sound platform, with # for the number of objects. It finds the faults of a faulty one.
	clean  string
	faults []string
}

// A cost is that of one process.
type cost struct{ wall, cpu, mebibytes float64 }

// BenchmarkCheck checks generated platforms with corbel, istioctl and kubeconform, which take turns.
func BenchmarkCheck(b *testing.B) {
	checkers := checkersIn(b, b.TempDir())
	ours := map[int]cost{}
	for _, objects := range []int{20, 1000, 10_000} {
		b.Run(strconv.Itoa(objects), func(b *testing.B) {
			sound, faulty := b.TempDir(), b.TempDir()
			writePlatform(b, sound, objects, false)
			writePlatform(b, faulty, objects, true)
			for _, c := range checkers {
				output, _, err := c.run(b, faulty)
				require.Error(b, err, "%s passed a faulty platform", c.name)
				for _, fault := range c.faults {
					require.Contains(b, output, fault, c.name)
				}
			}

			costs := map[string][]cost{}
			for b.Loop() {
				for _, c := range checkers {
					output, spent, err := c.run(b, sound)
					require.NoError(b, err, "%s: %s", c.name, output)
					require.Contains(b, output, strings.ReplaceAll(c.clean, "#", strconv.Itoa(objects)), c.name)
					require.NotRegexp(b, `"\w+\.[\w.]*(istio|cilium|k8s)\.io": \d`, output, "a kind had no schema")
					costs[c.name] = append(costs[c.name], spent)
				}
				slices.Reverse(checkers)
			}

			ours[objects] = medianOf(costs["corbel"])
			for name := range costs {
				spent := medianOf(costs[name])
				b.ReportMetric(spent.wall, name+"-s")
				b.ReportMetric(spent.cpu, name+"-cpu-s")
				b.ReportMetric(spent.mebibytes, name+"-MiB")
				if name != "corbel" {
					reportRatios(b, name+"/corbel", spent, ours[objects])
				}
			}
			if tenth, measured := ours[objects/10]; measured {
				reportRatios(b, "tenfold", ours[objects], tenth)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func checkersIn(b *testing.B, dir string) []checker {
	b.Helper()
	output, err := exec.CommandContext(b.Context(), "go", "build", "-o", dir, "../../cmd/corbel").CombinedOutput()
	require.NoError(b, err, "%s", output)
	istioctl, err := upstream.Istioctl.Build(b.Context())
	require.NoError(b, err)
	kubeconform, err := upstream.Kubeconform.Build(b.Context())
	require.NoError(b, err)

	crds, schemas := crdPaths(b), filepath.Join(dir, "schemas")
	writeSchemas(b, schemas, crds)
	corbel := []string{filepath.Join(dir, "corbel"), "check", "-o", "json"}
	for _, path := range crds {
		corbel = append(corbel, "--crds", path)
	}
	return []checker{
		{
			name: "corbel", command: corbel, clean: `"objects": #,`,
			faults: []string{`unknown field \"replicaz\"`, `"schema/invalid-value"`, `"schema/cel"`, "subset absent"},
		},
		{
			name: "istioctl", command: []string{istioctl, "analyze", "--use-kube=false", "--all-namespaces"},
			clean: "No validation issues found", faults: []string{"IST0101", "+absent"},
		},
		{
			name: "kubeconform", command: []string{
				kubeconform, "-strict", "-summary", "-n", strconv.Itoa(runtime.GOMAXPROCS(0)), "-skip", "HelmRelease,HelmRepository",
				"-schema-location", filepath.Join(schemas, "{{.Group}}_{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"),
			},
			clean: "Summary: # resources", faults: []string{"replicaz", "/weight"},
		},
	}
}

// run takes the peak of memory from the kernel, by way of time(1): a child of this
// large process would report this one's peak if its own were smaller.
func (c checker) run(b *testing.B, dir string) (string, cost, error) {
	b.Helper()
	home := b.TempDir()
	peak := filepath.Join(home, "peak")
	run := exec.CommandContext(b.Context(), "time", slices.Concat([]string{"--quiet", "--format=%M", "--output=" + peak}, c.command, []string{dir})...)
	run.Env = []string{"HOME=" + home}
	started := time.Now()
	output, failure := run.CombinedOutput()
	spent := cost{wall: time.Since(started).Seconds()}
	require.NotNil(b, run.ProcessState, "install GNU time: %v", failure)
	spent.cpu = (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds()
	kibibytes, err := os.ReadFile(peak)
	require.NoError(b, err)
	_, err = fmt.Sscan(string(kibibytes), &spent.mebibytes)
	require.NoError(b, err)
	spent.mebibytes /= 1024
	return string(output), spent, failure
}

func medianOf(costs []cost) cost {
	median := func(of func(cost) float64) float64 {
		return of(slices.SortedFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(of(a), of(b)) })[len(costs)/2])
	}
	return cost{
		wall:      median(func(c cost) float64 { return c.wall }),
		cpu:       median(func(c cost) float64 { return c.cpu }),
		mebibytes: median(func(c cost) float64 { return c.mebibytes }),
	}
}

func reportRatios(b *testing.B, name string, of, to cost) {
	b.Helper()
	b.ReportMetric(of.wall/to.wall, name+"-wall")
	b.ReportMetric(of.cpu/to.cpu, name+"-cpu")
	b.ReportMetric(of.mebibytes/to.mebibytes, name+"-memory")
}

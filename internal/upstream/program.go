package upstream

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A Program is a main package that a module under e2e/tools pins.
type Program struct{ folder, pkg string }

// The programs that tests run outside a cluster.
var (
	Istioctl    = Program{".", Istio + "/istioctl/cmd/istioctl"}
	Istiod      = Program{".", Istio + "/pilot/cmd/pilot-discovery"}
	Kubeconform = Program{"kubeconform", "github.com/yannh/kubeconform/cmd/kubeconform"}
)

// FluxController returns one of Flux's controllers, such as "helm-controller".
func FluxController(name string) Program { return Program{"flux", "github.com/fluxcd/" + name} }

// Build brings the program up to date in the checkout's cache, and returns its path.
func (p Program) Build(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	programs := filepath.Join(root, ".cache", "programs")
	if err := os.MkdirAll(programs, 0o750); err != nil {
		return "", fmt.Errorf("build %s: %w", p.pkg, err)
	}
	// The programs share most packages, which tests that build side by side would each compile.
	lock := flock.New(filepath.Join(programs, "lock"))
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", fmt.Errorf("wait to build %s: %w", p.pkg, err)
	}
	defer lock.Close() //nolint:errcheck // The lock also ends with the process.

	// It is built as the lab builds, so the two share their work. go tool would not: it ignores the compiler's flags in GOFLAGS.
	file := filepath.Join(programs, path.Base(p.pkg))
	build := exec.CommandContext(ctx, "go", "build", "-ldflags", "-s -w", "-o", file, p.pkg)
	build.Dir, build.Env, build.Stderr = filepath.Join(root, "e2e", "tools", p.folder), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("build %s: %w", p.pkg, err)
	}
	return file, nil
}

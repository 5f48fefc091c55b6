// Package fluxtest runs Flux's real controllers beside an API server, on a Git repository served on loopback.
package fluxtest

import (
	"context"
	"net"
	"net/http/cgi" //nolint:gosec // It serves a test's own repository.
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

const namespace = "flux-system"

var controllers = []string{"source-controller", "kustomize-controller", "helm-controller"}

// A Flux follows the branch main of Checkout.
type Flux struct {
	Checkout string
	conn     *kube.Conn
	logs     string
}

func run(tb testing.TB, dir, program string, args ...string) string {
	tb.Helper()
	command := exec.CommandContext(tb.Context(), program, args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull), os.Stderr
	out, err := command.Output()
	require.NoError(tb, err, "%s %v", program, args)
	return string(out[:max(len(out)-1, 0)])
}

func inPins(tb testing.TB, args ...string) string {
	tb.Helper()
	root, err := upstream.Root()
	require.NoError(tb, err)
	return run(tb, filepath.Join(root, "e2e", "tools", "flux"), "go", args...)
}

// CRDs returns the folders with the controllers' own CRDs.
func CRDs(tb testing.TB) (folders []string) {
	tb.Helper()
	for _, name := range controllers {
		inPins(tb, "mod", "download", "github.com/fluxcd/"+name)
		folders = append(folders, filepath.Join(inPins(tb, "list", "-m", "-f", "{{.Dir}}", "github.com/fluxcd/"+name), "config", "crd", "bases"))
	}
	return folders
}

// Start starts the controllers, which end with the test. Spec is YAML, for the Kustomization that applies the repository.
func Start(tb testing.TB, server *apiserver.Server, spec string) *Flux {
	tb.Helper()
	var programs []string
	for _, name := range controllers {
		program, err := upstream.FluxController(name).Build(tb.Context())
		require.NoError(tb, err)
		programs = append(programs, program)
	}
	f := &Flux{Checkout: filepath.Join(tb.TempDir(), "fleet"), logs: tb.TempDir()}
	run(tb, "", "git", "init", "--quiet", "--initial-branch", "main", f.Checkout)
	git := httptest.NewServer(&cgi.Handler{
		Path: filepath.Join(run(tb, "", "git", "--exec-path"), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + filepath.Dir(f.Checkout), "GIT_HTTP_EXPORT_ALL=1"},
	})
	tb.Cleanup(git.Close)

	var err error
	f.conn, err = kube.Connect(tb.Context(), server.Config, kube.Options{Notify: func(string) {}})
	require.NoError(tb, err)
	require.NoError(tb, f.conn.Refresh())
	given, err := yamldoc.Parse("spec", []byte(spec))
	require.NoError(tb, err)
	f.create(tb, "v1", "Namespace", nil)
	f.create(tb, gitops.GitRepository.GroupVersion().String(), gitops.GitRepository.Kind, tree.Map{"url": git.URL + "/fleet", "interval": "1s", "ref": tree.Map{"branch": "main"}})
	f.create(tb, gitops.Kustomization.GroupVersion().String(), gitops.Kustomization.Kind, tree.Overlay(tree.As[tree.Map](given[0].Value),
		tree.Map{"interval": "10m", "prune": true, "sourceRef": tree.Map{"kind": gitops.GitRepository.Kind, "name": namespace}}))

	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	storage := listener.Addr().String()
	require.NoError(tb, listener.Close())
	for i, name := range controllers {
		args := []string{"--metrics-addr=0", "--health-addr=0", "--requeue-dependency=1s", "--max-retry-delay=2s", "--log-level=error"}
		if name == "source-controller" {
			args = append(args, "--storage-path="+tb.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
		}
		f.launch(tb, programs[i], server.Kubeconfig, args)
	}
	return f
}

func (f *Flux) launch(tb testing.TB, program, kubeconfig string, args []string) {
	tb.Helper()
	name := filepath.Base(program)
	log, err := os.Create(filepath.Join(f.logs, name))
	require.NoError(tb, err)
	defer log.Close()
	ctx, stop := context.WithCancel(context.WithoutCancel(tb.Context()))
	process := exec.CommandContext(ctx, program, args...)
	process.Env = []string{"KUBECONFIG=" + kubeconfig, "RUNTIME_NAMESPACE=" + namespace, "HOME=" + tb.TempDir(), "TMPDIR=" + tb.TempDir()}
	process.Stdout, process.Stderr = log, log
	tb.Cleanup(func() {
		stop()
		_ = process.Wait() // It was killed.
		if text, _ := os.ReadFile(log.Name()); tb.Failed() {
			tb.Logf("%s:\n%s", name, text[max(len(text)-4000, 0):])
		}
	})
	require.NoError(tb, process.Start())
}

func (f *Flux) create(tb testing.TB, apiVersion, kind string, spec tree.Map) {
	tb.Helper()
	object := &unstructured.Unstructured{Object: tree.Map{"apiVersion": apiVersion, "kind": kind, "metadata": tree.Map{"name": namespace}, "spec": spec}}
	resource, _ := f.conn.Find(object.GroupVersionKind())
	_, err := f.conn.For(resource, namespace).Create(tb.Context(), object, metav1.CreateOptions{})
	require.NoError(tb, err)
}

// Commit commits all that is in the checkout.
func (f *Flux) Commit(tb testing.TB) {
	tb.Helper()
	run(tb, f.Checkout, "git", "add", "--all")
	run(tb, f.Checkout, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Export")
}

// Get reads an object, named like "Deployment.apps shop/web". It is nil if there is none.
func (f *Flux) Get(tb testing.TB, name string) tree.Map {
	tb.Helper()
	var ref corbel.Ref
	require.NoError(tb, ref.UnmarshalText([]byte(name)))
	if _, served := f.conn.Find(ref.GroupKind().WithVersion("")); !served {
		require.NoError(tb, f.conn.Refresh())
	}
	object, err := f.conn.Get(tb.Context(), ref, "")
	require.NoError(tb, err)
	if object == nil {
		return nil
	}
	return object.Object
}

// Exists is a condition for [Flux.Await].
func Exists(object tree.Map) bool { return object != nil }

// Gone is a condition for [Flux.Await].
func Gone(object tree.Map) bool { return object == nil }

// Await waits for an object to meet a condition.
func (f *Flux) Await(tb testing.TB, name string, meets func(tree.Map) bool) {
	tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !meets(f.Get(tb, name)); time.Sleep(250 * time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "%s is not as it should be", name)
	}
}

//go:build arc

// No Go module has these charts' templates, so these tests need a checkout of
// github.com/actions/actions-runner-controller, at the tag gha-runner-scale-set-0.14.2, in CORBEL_ARC.

package arc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/arc"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/charttest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// render gives the charts no cluster to look in, as Argo CD does. It returns the first object of each kind.
func render(t *testing.T, c corbel.Cluster, blocks ...corbel.Block) map[string]tree.Map {
	t.Helper()
	root := os.Getenv("CORBEL_ARC")
	require.NotEmpty(t, root, "set CORBEL_ARC to a checkout of actions-runner-controller")
	b, byKind := blocktest.Render(t, c, blocks...), map[string]tree.Map{}
	for _, release := range append(b.Releases, b.Existing.Releases...) {
		release.Source = corbel.Dir(filepath.Join(root, "charts", release.Chart))
		for _, object := range charttest.Render(t, release) {
			if kind := release.Name + " " + object.GetKind(); byKind[kind] == nil || strings.HasSuffix(object.GetName(), "-manager") {
				byKind[kind] = object.Object
			}
		}
	}
	return byKind
}

func TestTheScaleSetBindsTheAccountThatTheControllerRunsAs(t *testing.T) {
	for _, controller := range []arc.Controller{
		{Name: "arc"}, {Name: "my-gha-rs-controller"}, {Name: strings.Repeat("a", 48)},
		{Name: "arc", Values: corbel.Values{"nameOverride": "b", "namespaceOverride": "c"}},
		{Name: "arc", Values: corbel.Values{"fullnameOverride": "b"}},
		{Name: "arc", Values: corbel.Values{"serviceAccount": tree.Map{"name": "b"}}},
	} {
		controller.Version = version
		made := render(t, corbel.Cluster{}, controller, throughArgo)
		deployment := made[controller.Name+" Deployment"]
		pod := tree.As[tree.Map](deployment, "spec", "template", "spec")
		assert.Equal(t, tree.Map{"kind": "ServiceAccount", "name": pod["serviceAccountName"], "namespace": tree.As[string](deployment, "metadata", "namespace")},
			tree.As[tree.Map](made["linux RoleBinding"], "subjects", "0"))
		assert.Contains(t, tree.Texts(pod, "containers", "0", "args"), "--exclude-label-propagation-prefix=argocd.argoproj.io/instance")
	}
}

func TestOptionsReachTheRunners(t *testing.T) {
	mirrored := corbel.Cluster{Mirror: corbel.Mirror{Registry: "r.example.com", PullSecrets: []string{"pull"}}}
	for mark, containers := range map[string]arc.Containers{"docker:dind": arc.DockerInDocker{}, `"storage":"5Gi"`: arc.Pods{Size: resource.MustParse("5Gi")}, "run.sh": nil} {
		made := render(t, mirrored, arc.Controller{Version: version, Watch: "arc-runners", Drain: true},
			scaleSet(func(s *arc.ScaleSet) { s.Min, s.Max, s.Group, s.Containers = 1, 3, "linux", containers }))
		spec := tree.As[tree.Map](made["linux AutoscalingRunnerSet"], "spec")
		assert.Subset(t, spec, tree.Map{"minRunners": int64(1), "maxRunners": int64(3), "runnerGroup": "linux", "githubConfigSecret": "github"})
		assert.Contains(t, tree.Format(spec["template"]), mark)
		assert.Equal(t, "r.example.com/ghcr.io/actions/actions-runner:latest", tree.As[string](spec, "template", "spec", "containers", "0", "image"))
		assert.Subset(t, tree.Texts(made["arc Deployment"], "spec", "template", "spec", "containers", "0", "args"),
			[]string{"--watch-single-namespace=arc-runners", "--update-strategy=eventual", "--auto-scaler-image-pull-secrets=pull"})
	}
}

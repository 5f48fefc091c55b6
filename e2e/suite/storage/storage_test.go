//go:build e2e

// Package storage_test holds claims, their retention and the checker's account of binding to a real cluster.
package storage_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/storage"
)

var (
	testenv env.Environment
	node    = shop.ClusterName() + "-control-plane"
	gib     = resource.MustParse("1Gi")
)

func cluster(owner string, blocks ...corbel.Block) corbel.Cluster {
	return corbel.Cluster{Name: shop.ClusterName(), Kubernetes: lab.Kubernetes, Owner: owner, Blocks: blocks}
}

func TestMain(m *testing.M) {
	var kind e2e.Kind
	kind.NodeImage, _ = lab.Images()
	testenv = env.New().
		Setup(e2e.CreateCluster(cluster(""), kind)).
		BeforeEachTest(e2e.DumpOnFailure(shop.Diagnostics())).
		Finish(e2e.DestroyCluster())
	os.Exit(testenv.Run(m))
}

func step(do func(ctx context.Context, t *testing.T, config *envconf.Config)) features.Func {
	return func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		t.Helper()
		do(ctx, t, config)
		return ctx
	}
}

func phaseOf(ctx context.Context, config *envconf.Config, namespace, name string) string {
	var claim corev1.PersistentVolumeClaim
	switch err := config.Client().Resources().Get(ctx, name, namespace, &claim); {
	case apierrors.IsNotFound(err):
		return "gone"
	case err != nil:
		return err.Error()
	case claim.DeletionTimestamp != nil:
		return "going"
	}
	return string(claim.Status.Phase)
}

func reaches(namespace, claim, phase string) features.Func {
	return step(func(ctx context.Context, t *testing.T, config *envconf.Config) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Equal(t, phase, phaseOf(ctx, config, namespace, claim))
		}, 2*time.Minute, 500*time.Millisecond, claim)
	})
}

// server adds its name to a page on its volume, and serves that.
func server(t *testing.T, name string, volume storage.Volume) (corbel.Workload, corbel.Block) {
	t.Helper()
	workload := corbel.Workload{Namespace: "shop", Name: name}
	deployment := shop.Idle(workload)
	deployment.Spec.Strategy.Type = "Recreate"
	deployment.Spec.Template.Spec.Containers[0].Command = []string{"sh", "-c", "printf '" + name + ";' >>/data/index.html; exec httpd -f -p 8080 -h /data"}
	require.NoError(t, storage.Attach(deployment, storage.Mount{Path: "/data", Volume: volume}))
	return workload, corbel.Objects{deployment}
}

func TestDataOutlivesItsPodAndAPrune(t *testing.T) {
	const folder = "/var/local/disk"
	pruning, page := deploy.Options{Prune: true}, e2e.Request{URL: "http://127.0.0.1:8080/"}
	claim := storage.Claim{Name: "data", Namespace: "shop", Size: gib, Class: "local"}
	stays := corbel.YAML{Name: "stays", Text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: stays, namespace: shop}}"}
	disk := []corbel.Block{stays, storage.LocalClass{Name: "local"}, storage.LocalVolume{Name: "disk", Class: "local", Node: node, Path: folder, Size: gib}}
	with := func(more ...corbel.Block) corbel.Cluster { return cluster("data", slices.Concat(disk, more)...) }
	first, firstServer := server(t, "first", claim)
	second, secondServer := server(t, "second", claim)

	testenv.Test(t, features.New("a local volume").
		Setup(step(func(ctx context.Context, t *testing.T, _ *envconf.Config) {
			t.Helper()
			out, err := exec.CommandContext(ctx, "docker", "exec", node, "mkdir", "-p", folder).CombinedOutput()
			require.NoError(t, err, "%s", out)
		})).
		Assess("apply does not wait for a claim that has no pod", e2e.Apply(with(claim), pruning)).
		Assess("it is pending", reaches("shop", "data", "Pending")).
		Assess("a pod comes", e2e.Apply(with(claim, firstServer), pruning)).
		Assess("it binds", reaches("shop", "data", "Bound")).
		Assess("the pod has written", e2e.HTTP(first, page, e2e.Response{BodyContains: "first;"})).
		Assess("binding is no drift", e2e.Ready(with(claim, firstServer), deploy.Options{})).
		Assess("it cannot grow", step(func(ctx context.Context, t *testing.T, config *envconf.Config) {
			t.Helper()
			larger := claim
			larger.Size = resource.MustParse("2Gi")
			b, err := with(larger, firstServer).Render()
			require.NoError(t, err)
			_, err = deploy.Apply(ctx, config.Client().RESTConfig(), b, deploy.Options{})
			require.ErrorContains(t, err, "storage/resize")
			_, err = deploy.Apply(ctx, config.Client().RESTConfig(), b, deploy.Options{IgnoreFindings: true})
			require.ErrorContains(t, err, "can be resized", "the API server agrees")
		})).
		Assess("everything leaves the bundle", e2e.Apply(cluster("data", stays), pruning)).
		Assess("the pod goes, and the claim stays", step(func(ctx context.Context, t *testing.T, config *envconf.Config) {
			t.Helper()
			require.Eventually(t, func() bool {
				var pods corev1.PodList
				return config.Client().Resources("shop").List(ctx, &pods) == nil && len(pods.Items) == 0
			}, 2*time.Minute, 500*time.Millisecond)
			assert.Equal(t, "Bound", phaseOf(ctx, config, "shop", "data"))
		})).
		Assess("another pod comes", e2e.Apply(with(claim, secondServer), pruning)).
		Assess("it finds the data", e2e.HTTP(second, page, e2e.Response{BodyContains: "first;second;"})).
		Feature())
}

func TestTheCheckerKnowsWhichPairsBind(t *testing.T) {
	const reserved, named = ", claimRef: {namespace: pairs, name: NAME}", ", volumeName: NAME"
	const fits = "storageClassName: NAME, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	change := func(old, with string) string { return strings.Replace(fits, old, with, 1) }
	larger, otherClass, otherAccess := change("1Gi", "2Gi"), change("NAME", "other"), change("Once", "Many")
	var documents []string
	pairs := map[string][2]string{
		"named": {"", fits + named}, "named-larger": {"", larger + named}, "named-class": {"", otherClass + named}, "named-access": {"", otherAccess + named},
		"reserved-larger": {reserved, larger}, "reserved-class": {reserved, otherClass}, "reserved-access": {reserved, otherAccess},
		"both-larger": {reserved, larger + named}, "both-class": {reserved, otherClass + named}, "both-access": {reserved, otherAccess + named},
	}
	for name, pair := range pairs {
		documents = append(documents, strings.ReplaceAll(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: NAME},
 spec: {storageClassName: NAME, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: files.invalid, path: /}%s}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: NAME, namespace: pairs}, spec: {%s}}`, pair[0], pair[1]), "NAME", name))
	}
	c := cluster("pairs", corbel.YAML{Name: "pairs", Text: strings.Join(documents, "\n---\n")})
	refused := map[string]bool{}
	for _, finding := range check.Run(blocktest.Render(t, c), check.Options{}).Findings {
		refused[finding.At.Name] = refused[finding.At.Name] || finding.Rule == "storage/static-mismatch"
	}

	feature := features.New("static pairs").Setup(e2e.Apply(c, deploy.Options{IgnoreFindings: true, NoWait: true}))
	for name := range pairs {
		if !refused[name] {
			feature = feature.Assess(name+" binds", reaches("pairs", name, "Bound"))
		}
	}
	testenv.Test(t, feature.Assess("the rest do not", step(func(ctx context.Context, t *testing.T, config *envconf.Config) {
		t.Helper()
		time.Sleep(16 * time.Second) // The controller goes over every claim in 15.
		for name := range pairs {
			assert.Equal(t, refused[name], phaseOf(ctx, config, "pairs", name) == "Pending", name)
		}
	})).Feature())
}

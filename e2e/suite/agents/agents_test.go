//go:build e2e && agents

// Package agents_test installs the real agents of Cilium and Calico, and the real
// proxies of Istio and Linkerd, each on a kind cluster of its own, and holds
// policies and routes to real traffic.
//
// It pulls charts and images, and the agents change settings of the machine's
// kernel. Run it on a machine that can be thrown away: make e2e-agents.
package agents_test

import (
	"log"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
)

func TestMain(m *testing.M) {
	if node, _ := lab.Images(); node != "" {
		log.Fatal("the agents would change this machine's kernel, so they never run in the lab")
	}
	os.Exit(m.Run())
}

// onKind makes a cluster for one feature.
func onKind(t *testing.T, cluster corbel.Cluster, feature features.Feature) {
	t.Helper()
	config := envconf.New()
	ctx, err := e2e.CreateCluster(cluster, e2e.Kind{Workers: 1})(t.Context(), config)
	defer func() {
		_, err := e2e.DestroyCluster()(ctx, config)
		assert.NoError(t, err)
	}()
	require.NoError(t, err)
	testenv, err := env.NewWithContext(ctx, config)
	require.NoError(t, err)
	testenv.Test(t, feature)
}

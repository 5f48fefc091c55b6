//go:build e2e

package apply_test

import (
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/kernel"
)

func tuning(cluster corbel.Cluster) features.Feature {
	const key, kernelDefault = "net.core.somaxconn", "4096"
	// These are on the host network, so they see their nodes' settings.
	worker := corbel.Workload{Namespace: "kube-system", Name: "node-tuning-general"}
	controlPlane := corbel.Workload{Namespace: "kube-system", Name: "observer"}
	observer := shop.Idle(controlPlane)
	observer.Spec.Template.Spec.HostNetwork = true
	cluster = with(cluster, corbel.Objects{observer}, kernel.Tuning{Pool: "general", PodNetwork: kernel.HostNetwork, Sysctls: map[string]string{key: "8191"}})

	return features.New("node tuning").
		// As set-up, so that no filter on assessments can leave it out.
		Setup(step(func(t live) { require.NoError(t, lab.Harmless(render(t, cluster))) })).
		Assess("is applied", e2e.Apply(cluster, options)).
		Assess("changes the pool's node", e2e.Sysctl(worker, key, "8191")).
		Assess("leaves the other node", e2e.Sysctl(controlPlane, key, kernelDefault)).
		Assess("leaves the pool's pods", e2e.Sysctl(shop.Web, key, kernelDefault)).
		Feature()
}

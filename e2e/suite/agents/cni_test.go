//go:build e2e && agents

package agents_test

import (
	"slices"
	"testing"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/traffic"
)

func TestCilium(t *testing.T) { enforces(t, traffic.Cilium(), traffic.CiliumPolicies()...) }

func TestCalico(t *testing.T) { enforces(t, traffic.Calico(), traffic.CalicoPolicies()...) }

// enforces runs the stages for any enforcer, and then the CNI's own.
func enforces(t *testing.T, cluster corbel.Cluster, own ...traffic.Stage) {
	t.Helper()
	cluster.Kubernetes = lab.Kubernetes
	cluster.Network.Pods, cluster.Network.Services = corbel.MustPrefixes("10.244.0.0/16"), corbel.MustPrefixes("10.96.0.0/16")
	cluster = e2e.OnKind(cluster)
	onKind(t, cluster, traffic.Feature(cluster, slices.Concat(traffic.NetworkPolicies(), own)...))
}

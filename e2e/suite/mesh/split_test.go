//go:build e2e

package mesh_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
	"github.com/corbel-sdk/corbel/need"
)

const echoPort = 7070

// echo is a Service for each version, and one for both.
func echo() (objects corbel.Objects) {
	service := func(name string, selector map[string]string) *corev1.Service {
		return &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "rpc", Name: name},
			Spec:       corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{Name: "grpc", Port: echoPort}}},
		}
	}
	for _, version := range []string{"v1", "v2"} {
		server := shop.Idle(corbel.Workload{Namespace: "rpc", Name: "echo-" + version})
		pod := &server.Spec.Template
		pod.Labels = map[string]string{"app": server.Name, "service": "echo", "version": version}
		pod.Spec.Containers[0] = corev1.Container{Name: "echo", Image: lab.Echo, Args: []string{"--version", version, "--grpc", strconv.Itoa(echoPort)}}
		pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "GRPC_XDS_BOOTSTRAP_CONFIG", Value: bootstrap()}}
		objects = append(objects, server, service(server.Name, map[string]string{"app": server.Name}))
	}
	return append(objects, service("echo", map[string]string{"service": "echo"}))
}

// bootstrap has gRPC itself ask istiod, on its plain-text port, with no agent and no proxy.
func bootstrap() string {
	return fmt.Sprintf(`{
	"xds_servers": [{"server_uri": "istiod.istio-system.svc:15010", "channel_creds": [{"type": "insecure"}], "server_features": ["xds_v3"]}],
	"node": {"id": "sidecar~192.0.2.9~client.rpc~rpc.svc.cluster.local",
		"metadata": {"GENERATOR": "grpc", "NAMESPACE": "rpc", "CLUSTER_ID": %q, "NETWORK": %[1]q}}}`, east.cluster.Name)
}

func followsSplits(t *testing.T) {
	t.Helper()
	whole, v1, v2 := gateway.Service("echo", echoPort).In("rpc"), gateway.Service("echo-v1", echoPort), gateway.Service("echo-v2", echoPort)
	subset := func(name string, weight int32) istio.Destination {
		return istio.Destination{Host: "echo", Subset: name, Port: echoPort, Weight: weight}
	}
	for _, split := range []struct {
		percent float64
		blocks  []corbel.Block
	}{
		{10, []corbel.Block{mesh.ProducerRoute{Service: whole, Rules: []gateway.Rule{gateway.Prefix("/").Canary(v1, v2, 10)}}}},
		{80, []corbel.Block{
			istio.DestinationRule{Name: "echo", Namespace: "rpc", Host: "echo", Subsets: istio.Versions("v1", "v2")},
			istio.VirtualService{Name: "echo", Namespace: "rpc", Hosts: []string{"echo"}, Routes: []istio.Route{{To: []istio.Destination{subset("v1", 20), subset("v2", 80)}}}},
		}},
	} {
		team := east.cluster
		team.Owner, team.Provided, team.Blocks = "rpc", []corbel.Need{need.GatewayAPI{}}, slices.Concat(split.blocks, []corbel.Block{echo()})
		e2e.Apply(team, deploy.Options{Prune: true})(t.Context(), t, east.config)

		const calls = 1000
		client := east.pod(t, "rpc", "echo-v1")
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			out := east.run(t.Context(), client, "/usr/local/bin/client", "--count", strconv.Itoa(calls), fmt.Sprintf("xds:///echo.rpc.svc.cluster.local:%d", echoPort))
			first, second := strings.Count(out, "ServiceVersion=v1"), strings.Count(out, "ServiceVersion=v2")
			t.Logf("with %v%% to v2, v1 answered %d calls and v2 %d", split.percent, first, second)
			require.Equal(c, calls, first+second, "%.600s", out)
			// Four standard deviations. With no split, each would get half.
			assert.InDelta(c, split.percent, 100*float64(second)/calls, 5)
		}, 90*time.Second, time.Second)
	}
}

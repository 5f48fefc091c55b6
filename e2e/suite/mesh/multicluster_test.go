//go:build e2e

package mesh_test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e/internal/lab"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/mesh"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

// keptOff is for the agents, whose images the lab lacks.
var keptOff = corbel.Values{"affinity": corbel.Values{"nodeAffinity": corbel.Values{"requiredDuringSchedulingIgnoredDuringExecution": corbel.Values{
	"nodeSelectorTerms": []corbel.Values{{"matchExpressions": []corbel.Values{{"key": "corbel.test/agents", "operator": "Exists"}}}},
}}}}

// hello is in both clusters, behind one global Service.
func hello() corbel.Objects {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "sample", Name: "hello", Labels: istio.ServiceOptions{Global: true}.Labels()},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "hello"}, Ports: []corev1.ServicePort{{Name: "http", Port: 5000}}},
	}
	return corbel.Objects{service, shop.Idle(corbel.Workload{Namespace: "sample", Name: "hello"})}
}

// applyMesh installs the mesh on both clusters at once, each with the trust that it is given.
func applyMesh(t *testing.T, trustOf func(cluster string) mesh.Trust) (map[string]*deploy.Result, error) {
	t.Helper()
	charts, err := upstream.Charts(t.Context(), lab.Istio, "base", "istiod", "cni", "ztunnel")
	require.NoError(t, err)
	crds, err := upstream.Dir(t.Context(), upstream.GatewayAPI, "config/crd/standard")
	require.NoError(t, err)
	whole := istio.MultiCluster{ID: "shop", Install: istio.Ambient{
		Version: lab.Istio, Source: charts, Namespaces: []string{"sample"},
		Istiod:  istio.Component{Values: corbel.Values{"image": lab.Istiod, "autoscaleEnabled": false, "resources": corbel.Values{"requests": nil}}},
		CNI:     istio.Component{Values: keptOff},
		Ztunnel: istio.Component{Values: keptOff},
	}}
	for _, s := range []*site{east, west} {
		cluster := s.cluster
		cluster.Blocks = []corbel.Block{gateway.CRDs{Version: "1.6.3", Source: corbel.Dir(crds)}, hello()}
		whole.Members = append(whole.Members, istio.Member{Cluster: cluster, Trust: trustOf(cluster.Name)})
	}
	clusters, err := whole.Clusters()
	require.NoError(t, err)
	var targets []deploy.Target
	for i, s := range []*site{east, west} {
		bundle, err := clusters[i].Render()
		require.NoError(t, err)
		targets = append(targets, deploy.Target{Config: s.config.Client().RESTConfig(), Bundle: bundle, Options: deploy.Options{Timeout: 6 * time.Minute}})
	}
	return deploy.ApplyAll(t.Context(), targets...)
}

// balance stands in for a cloud's load balancer, and gives the east-west gateway an address.
func (s *site) balance(ctx context.Context, address string) {
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		var service corev1.Service
		if s.resources("").Get(ctx, "istio-eastwestgateway", "istio-system", &service) != nil {
			continue
		}
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address}}
		if s.resources("").UpdateStatus(ctx, &service) == nil {
			return
		}
	}
}

// knows waits for one of istiod's debug pages to hold some text.
func (s *site) knows(t *testing.T, page string, holds func(c *assert.CollectT, text string)) {
	t.Helper()
	istiod := s.pod(t, "istio-system", "istiod")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		holds(c, s.run(t.Context(), istiod, "pilot-discovery", "request", "GET", "debug/"+page))
	}, 2*time.Minute, time.Second)
}

// believes waits for the roots that istiod hands to the workloads.
func (s *site) believes(t *testing.T, roots ...*x509.Certificate) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var handed corev1.ConfigMap
		require.NoError(c, s.resources("").Get(t.Context(), "istio-ca-root-cert", "sample", &handed))
		assert.Equal(c, pki.Encode(roots...), handed.Data["root-cert.pem"])
	}, 3*time.Minute, time.Second)
}

func TestTwoClusters(t *testing.T) {
	keys := mesh.KeyFolder(t.TempDir())
	trust := func(signer string, roots ...string) func(string) mesh.Trust {
		return func(cluster string) (trust mesh.Trust) {
			issuer, err := keys.Issuer(signer, cluster)
			require.NoError(t, err)
			for _, name := range roots {
				root, err := keys.Root(name)
				require.NoError(t, err)
				trust.Roots = append(trust.Roots, root.Certificate())
			}
			trust.Issuer = issuer
			return trust
		}
	}
	gateways := map[*site]string{east: "192.0.2.1", west: "192.0.2.2"}
	peers := map[*site]*site{east: west, west: east}

	testenv.Test(t, features.New("multi-primary").
		Assess("one apply installs both", step(func(t *testing.T) {
			t.Helper()
			for s, address := range gateways {
				go s.balance(t.Context(), address)
			}
			_, err := applyMesh(t, trust("old", "old"))
			require.NoError(t, err)
		})).
		Assess("each istiod has synced its peer, and knows its endpoints and its gateway", step(func(t *testing.T) {
			t.Helper()
			for s, peer := range peers {
				s.knows(t, "clusterz", func(c *assert.CollectT, text string) {
					type synced struct{ ID, SyncStatus string }
					var clusters []synced
					require.NoError(c, json.Unmarshal([]byte(text), &clusters), text)
					assert.Contains(c, clusters, synced{peer.cluster.Name, "synced"})
				})
				address := peer.pod(t, "sample", "hello").Status.PodIP
				s.knows(t, "endpointShardz", func(c *assert.CollectT, text string) { assert.Contains(c, text, `"`+address+`"`) })
				s.knows(t, "networkz", func(c *assert.CollectT, text string) { assert.Contains(c, text, gateways[peer]) })
				s.believes(t, trust("old", "old")(s.cluster.Name).Roots...)
			}
		})).
		Assess("a second apply changes nothing", step(func(t *testing.T) {
			t.Helper()
			results, err := applyMesh(t, trust("old", "old"))
			require.NoError(t, err)
			for name, result := range results {
				require.NotEmpty(t, result.Changes)
				for _, change := range result.Changes {
					assert.Equal(t, deploy.Unchanged, change.Action, "%s in %s", change.Ref, name)
				}
			}
		})).
		Assess("a new issuer is refused before its root is believed", step(func(t *testing.T) {
			t.Helper()
			_, err := applyMesh(t, trust("new", "old", "new"))
			require.ErrorContains(t, err, "change/trust-root")
		})).
		Assess("the new root is added", step(func(t *testing.T) {
			t.Helper()
			_, err := applyMesh(t, trust("old", "old", "new"))
			require.NoError(t, err)
		})).
		Assess("a proxyless gRPC client follows a split", step(followsSplits)).
		Assess("the running istiod hands out both roots", step(func(t *testing.T) {
			t.Helper()
			east.believes(t, trust("old", "old", "new")(east.cluster.Name).Roots...)
		})).
		Feature())
}

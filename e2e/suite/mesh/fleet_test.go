//go:build e2e

package mesh_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/e2e/suite/internal/shop"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/fleet/rollout"
	"github.com/corbel-sdk/corbel/internal/hubtest"
)

// A fleet needs two clusters too, so it borrows the mesh's.
var hub, spoke = east, west

// inventory holds the profiles and their Secrets.
const inventory = "inventory"

func (s *site) admin() *rest.Config { return s.config.Client().RESTConfig() }

// register gives a cluster a profile on the hub, and a Secret for the plugin to read.
func register(t *testing.T, name, server string, authority []byte, key, content, extension string) {
	t.Helper()
	require.NoError(t, hub.resources("").Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: inventory}, StringData: map[string]string{key: content},
	}))
	profile := hubtest.Profile(name, "secretreader", v1alpha2.Cluster{
		Server: server, CertificateAuthorityData: authority,
		Extensions: []v1alpha2.NamedExtension{hubtest.Extension("client.authentication.k8s.io/exec", fmt.Sprintf(extension, name))},
	})
	profile.Namespace = inventory
	require.NoError(t, hubtest.Publish(t, hub.admin(), profile))
}

// issueToken makes an administrator's account on the spoke.
func issueToken(t *testing.T) string {
	t.Helper()
	name := metav1.ObjectMeta{Name: "fleet", Namespace: metav1.NamespaceSystem}
	require.NoError(t, spoke.resources("").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: name}))
	require.NoError(t, spoke.resources("").Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: name.Name, Namespace: name.Namespace}},
	}))
	issued, err := kubernetes.NewForConfigOrDie(spoke.admin()).CoreV1().ServiceAccounts(name.Namespace).
		CreateToken(t.Context(), name.Name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	return issued.Status.Token
}

// inventoryOn registers the spoke by a token and the hub by its kubeconfig. Of
// two more clusters, "silent" never answers and "closed" refuses connections.
func inventoryOn(t *testing.T) access.Profiles {
	t.Helper()
	hubtest.Install(t, hub.admin(), "v1alpha1", "v1alpha2")
	require.NoError(t, hub.resources("").Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: inventory}}))
	const plain, byKubeconfig = `{"clusterName":%q}`, `{"name":%q,"key":"value"}`
	register(t, spoke.cluster.Name, spoke.admin().Host, spoke.admin().CAData, "token", issueToken(t), plain)
	kubeconfig, err := os.ReadFile(hub.config.KubeconfigFile())
	require.NoError(t, err)
	register(t, hub.cluster.Name, hub.admin().Host, hub.admin().CAData, "value", string(kubeconfig), byKubeconfig)
	for _, name := range []string{"silent", "closed"} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		register(t, name, "https://"+listener.Addr().String(), spoke.admin().CAData, "token", "unused", plain)
		if name == "closed" {
			require.NoError(t, listener.Close())
		}
		t.Cleanup(func() { _ = listener.Close() })
	}

	text, err := json.Marshal(map[string]access.Providers{"providers": {{Name: "secretreader", Exec: clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", ProvideClusterInfo: true,
		Command: hubtest.Build(t, "corbel-secret-reader"), Args: []string{"--kubeconfig", hub.config.KubeconfigFile(), "--namespace", inventory},
	}}}})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "providers.json")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	providers, err := access.ReadProviders(file)
	require.NoError(t, err)
	return access.Profiles{Hub: hub.admin(), Namespace: inventory, Providers: providers}
}

func TestFleet(t *testing.T) {
	source, agent := inventoryOn(t), corbel.Workload{Namespace: "fleet", Name: "agent"}
	// apply has the hub in its second wave, and the others in its first.
	apply := func(t *testing.T, options rollout.Options, others ...corbel.Cluster) (*rollout.Result, error) {
		t.Helper()
		f := fleet.Fleet{
			Groups: []fleet.Group{{Selector: corbel.All(), Blocks: []corbel.Block{corbel.Objects{shop.Idle(agent)}}}},
			Waves:  []fleet.Wave{{Name: "spokes", Selector: corbel.Selector{Labels: map[string]string{"role": "spoke"}}}},
		}
		f.Members = []fleet.Member{{Cluster: hub.cluster}}
		for _, cluster := range others {
			f.Members = append(f.Members, fleet.Member{Cluster: cluster, Labels: map[string]string{"role": "spoke"}})
		}
		options.Access, options.Deploy.Owner = source, "fleet"
		return rollout.Apply(t.Context(), f, options)
	}
	outcomes := func(result *rollout.Result) map[string]rollout.Outcome {
		all := map[string]rollout.Outcome{}
		for _, cluster := range result.Clusters {
			all[cluster.Name] = cluster.Outcome
		}
		return all
	}

	testenv.Test(t, features.New("fleet").
		Assess("a profile and the plugin give a client of the spoke", step(func(t *testing.T) {
			t.Helper()
			config, err := source.Config(t.Context(), spoke.cluster.Name)
			require.NoError(t, err)
			client := kubernetes.NewForConfigOrDie(config)
			review, err := client.AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
			require.NoError(t, err)
			assert.Equal(t, "system:serviceaccount:kube-system:fleet", review.Status.UserInfo.Username)
			_, err = client.CoreV1().Nodes().Get(t.Context(), spoke.cluster.Name+"-control-plane", metav1.GetOptions{})
			require.NoError(t, err)
		})).
		Assess("unreachable clusters fail alone, and hold the next wave back", step(func(t *testing.T) {
			t.Helper()
			// Under client-go's ten seconds for a handshake, so that it is this which ends the wait.
			const timeout, grace = 8 * time.Second, 10 * time.Second
			start, took := time.Now(), map[string]time.Duration{}
			options := rollout.Options{ConnectTimeout: timeout, OnCluster: func(c rollout.Cluster) { took[c.Name] = time.Since(start) }}
			result, err := apply(t, options, facts("silent", "10.66.0.0/16"), facts("closed", "10.67.0.0/16"), spoke.cluster)
			t.Logf("finished after %v: %v", took, err)
			require.ErrorIs(t, err, rollout.ErrUnreachable)
			require.Equal(t, map[string]rollout.Outcome{
				spoke.cluster.Name: rollout.Succeeded, "silent": rollout.Failed, "closed": rollout.Failed, hub.cluster.Name: rollout.NotStarted,
			}, outcomes(result))
			require.ErrorIs(t, result.Cluster("silent").Err, context.DeadlineExceeded)
			require.ErrorContains(t, result.Cluster("closed").Err, "connection refused")
			assert.Less(t, max(took["silent"], took["closed"]), timeout+grace)
			spoke.pod(t, agent.Namespace, agent.Name)
			assert.True(t, apierrors.IsNotFound(hub.resources("").Get(t.Context(), agent.Namespace, "", &corev1.Namespace{})))
		})).
		Assess("without them the next wave follows", step(func(t *testing.T) {
			t.Helper()
			result, err := apply(t, rollout.Options{}, spoke.cluster)
			require.NoError(t, err)
			changes := result.Cluster(spoke.cluster.Name).Result.Changes
			require.NotEmpty(t, changes)
			for _, change := range changes {
				assert.Equal(t, deploy.Unchanged, change.Action, change.Ref)
			}
			hub.pod(t, agent.Namespace, agent.Name)
		})).
		Feature())
}

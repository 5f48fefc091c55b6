package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/eksmock"
	"github.com/corbel-sdk/corbel/internal/hubtest"
)

// One server is both the hub and, behind the mock's front, the EKS cluster.
func TestItListsPodsThroughTheRealPlugin(t *testing.T) {
	const endpoint = "https://0123abcd.gr7.ap-northeast-1.eks.amazonaws.com"
	server, plugin := apiserver.New(t), hubtest.Build(t, "corbel-eks-auth")
	hubtest.Install(t, server.Config, "v1alpha1", "v1alpha2")
	_, err := corev1client.NewForConfigOrDie(server.Config).Pods("default").Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	kubeconfig, err := clientcmd.LoadFromFile(server.Kubeconfig)
	require.NoError(t, err)

	aws := eksmock.New(t, "ap-northeast-1")
	t.Setenv("PATH", filepath.Dir(plugin)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("KUBECONFIG", server.Kubeconfig)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	cluster := aws.Front(t, "production", endpoint, server.Config)
	list := func(name string) (string, error) {
		require.NoError(t, hubtest.Publish(t, server.Config, hubtest.Profile(name, "eks", cluster)))
		var out strings.Builder
		err := listPods(&out, "cp-creds.json", kubeconfig.CurrentContext, "default", name)
		return out.String(), err
	}

	aws.SetClusters(map[string]string{"production": endpoint})
	pods, err := list("my-cluster-1")
	require.NoError(t, err)
	assert.Equal(t, "web\n", pods)
	assert.Equal(t, []string{"list", "describe production"}, aws.Calls())

	aws.SetClusters(map[string]string{"staging": endpoint})
	_, err = list("signed-for-another")
	require.ErrorContains(t, err, "provide credentials")

	aws.SetClusters(nil)
	_, err = list("no-match")
	require.ErrorContains(t, err, "corbel-eks-auth failed with exit code 1")

	aws.SetClusters(map[string]string{"production": endpoint})
	cluster.CertificateAuthorityData = nil
	_, err = list("no-authority")
	require.ErrorContains(t, err, "x509")
}

package access_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"

	"github.com/corbel-sdk/corbel/fleet/access"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/hubtest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func TestProfilesOnARealHub(t *testing.T) {
	hub, spoke := apiserver.New(t).Config, echo(t)
	source := access.Profiles{Hub: hub, Providers: access.Providers{provider(access.Append, access.Replace)}}

	_, err := source.Config(t.Context(), "a")
	refused(t, err, "the hub serves no clusterprofiles.multicluster.x-k8s.io")
	_, err = source.List(t.Context())
	refused(t, err, "install the CRD")

	hubtest.Install(t, hub, "v1alpha1", "v1alpha2")
	for _, name := range []string{"b", "a"} {
		profile := extended(name, spoke, envExtension, fmt.Sprintf(`{"CLUSTER_NAME":%q}`, name))
		profile.Labels = map[string]string{"ring": name}
		require.NoError(t, hubtest.Publish(t, hub, profile))
	}
	old := func(name, field string, cluster any) {
		require.NoError(t, hubtest.Publish(t, hub, tree.Map{
			"apiVersion": "multicluster.x-k8s.io/v1alpha1", "kind": "ClusterProfile", "metadata": tree.Map{"name": name, "namespace": "kube-public"},
			"spec": tree.Map{"clusterManager": tree.Map{"name": "test"}}, "status": tree.Map{field: []any{tree.Map{"name": "test", "cluster": cluster}}},
		}))
	}
	old("early", "credentialProviders", spoke)
	old("file", "accessProviders", tree.Map{"server": spoke.Server, "certificate-authority": write(t, "ca.crt", string(spoke.CertificateAuthorityData))})
	elsewhere := source
	elsewhere.Namespace = "kube-public"

	t.Run("upstream's CRD cannot hold a list of arguments", func(t *testing.T) {
		require.ErrorContains(t, hubtest.Publish(t, hub, func() *v1alpha2.ClusterProfile {
			profile := extended("args", spoke, argsExtension, `["--tenant-id","a"]`)
			profile.Namespace = "kube-system"
			return profile
		}()), "extension")
	})

	for _, versions := range [][]string{{"v1alpha1", "v1alpha2"}, {"v1alpha1"}, {"v1alpha2"}} {
		t.Run(fmt.Sprint(versions), func(t *testing.T) {
			hubtest.Install(t, hub, versions...)
			var reading sync.WaitGroup
			for _, name := range []string{"a", "b", "a", "b"} {
				reading.Go(func() {
					if config, err := source.Config(t.Context(), name); assert.NoError(t, err) {
						token, err := get(t.Context(), config)
						assert.NoError(t, err)
						assert.Equal(t, "args=;name="+name+";id=", token)
					}
				})
			}
			reading.Wait()

			profiles, err := source.List(t.Context())
			require.NoError(t, err)
			var listed []string
			for _, profile := range profiles {
				listed = append(listed, profile.Name+"="+profile.Labels["ring"])
			}
			assert.Equal(t, []string{"a=a", "b=b"}, listed)

			_, err = elsewhere.Config(t.Context(), "a")
			refused(t, err, "ClusterProfile kube-public/a")
			assert.True(t, apierrors.IsNotFound(err), err)
			_, err = elsewhere.Config(t.Context(), "early")
			refused(t, err, "credentialProviders is not read")

			config, err := elsewhere.Config(t.Context(), "file")
			require.NoError(t, err)
			_, err = get(t.Context(), config)
			refused(t, err, "unknown authority")
		})
	}

	t.Run("a refusal is not taken for a missing API", func(t *testing.T) {
		stranger := source
		stranger.Hub = rest.CopyConfig(hub)
		stranger.Hub.Impersonate.UserName = "stranger"
		_, err := stranger.Config(t.Context(), "a")
		assert.True(t, apierrors.IsForbidden(err), err)
	})
}

func TestProfilesWithNoHubToAsk(t *testing.T) {
	_, err := access.Profiles{}.Config(t.Context(), "a")
	refused(t, err, "set Profiles.Hub")
	_, err = access.Profiles{}.Config(t.Context(), "")
	refused(t, err, "has no name")

	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	hub := &rest.Config{Host: silent.Server, TLSClientConfig: rest.TLSClientConfig{CAData: silent.CertificateAuthorityData}}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = access.Profiles{Hub: hub}.Config(ctx, "a")
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

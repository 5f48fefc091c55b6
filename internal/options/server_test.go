//go:build upstream

package options

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
)

// The CRDs come from the pinned modules, and for the rest from the reference folder.
var (
	moduleCRDs = [][2]string{
		{upstream.Cilium, "pkg/k8s/apis/cilium.io/client/crds"},
		{upstream.NetworkPolicyAPI, "config/crd/experimental/policy.networking.k8s.io_clusternetworkpolicies.yaml"},
		{upstream.MCSAPI, "config/crd"},
		{upstream.GatewayAPI, "config/crd/experimental"},
		{upstream.EnvoyGateway, "charts/gateway-helm/charts/crds/crds/generated"},
	}
	referenceCRDs = []string{
		"aws-vpc-cni", "aws-vpc-resource-controller", "calico", "k3s-helm-controller",
		"aws-application-networking", "aws-load-balancer-controller", "cert-manager", "knative-operator", "knative-serving", "istio", "linkerd", "karpenter",
		"external-snapshotter", "argo-cd", "flux-helm-controller", "flux-kustomize-controller", "flux-source-controller",
		"sveltos-addon-controller", "sveltos-event-manager", "sveltos-libsveltos",
	}
	// withoutCRD are the kinds whose CRD neither has.
	withoutCRD = []string{"Middleware", "ClusterDomainClaim"}
)

func TestARealServerAcceptsEveryObject(t *testing.T) {
	config := rest.CopyConfig(apiserver.New(t).Config)
	config.QPS = -1
	_, err := deploy.Apply(t.Context(), config, crds(t), deploy.Options{NoWait: true, Timeout: 5 * time.Minute})
	require.NoError(t, err)
	c, err := client.New(config, client.Options{FieldValidation: metav1.FieldValidationStrict})
	require.NoError(t, err)
	send := func(object *unstructured.Unstructured) error {
		return client.IgnoreAlreadyExists(c.Create(t.Context(), object.DeepCopy(), client.DryRunAll))
	}

	mistyped := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "cilium.io/v2", "kind": "CiliumLoadBalancerIPPool", "metadata": map[string]any{"name": "a"}, "spec": map[string]any{"block": "a"},
	}}
	require.ErrorContains(t, send(mistyped), `unknown field "spec.block"`)

	eachRow(t, func(t *testing.T, _ row, b *corbel.Bundle) {
		t.Helper()
		for _, object := range b.Objects {
			if object.Ref().GroupKind() == gvk.Namespace {
				require.NoError(t, client.IgnoreAlreadyExists(c.Create(t.Context(), object.DeepCopy())))
			}
		}
		for _, object := range b.Objects {
			if !slices.Contains(withoutCRD, object.GetKind()) {
				require.NoError(t, send(object.Unstructured), "%s", object.Ref())
			}
		}
		for _, release := range b.Releases {
			for _, object := range passedOn(release) {
				assert.NoError(t, send(object), "the %s of %s", object.GetKind(), release.Ref())
			}
		}
	})
}

// passedOn returns the objects whose specs Calico's chart takes whole from its
// values, so that only their CRDs know the keys.
func passedOn(release corbel.Release) (objects []*unstructured.Unstructured) {
	for key, kind := range map[string][2]string{
		"installation":              {"operator.tigera.io/v1", "Installation"},
		"defaultFelixConfiguration": {"projectcalico.org/v3", "FelixConfiguration"},
	} {
		if spec := maps.Clone(tree.As[tree.Map](tree.Map(release.Values), key)); spec != nil && catalog.Identify(release) == catalog.Calico {
			delete(spec, "enabled")
			objects = append(objects, &unstructured.Unstructured{Object: tree.Map{
				"apiVersion": kind[0], "kind": kind[1], "metadata": tree.Map{"name": "default"}, "spec": spec,
			}})
		}
	}
	return objects
}

func crds(t *testing.T) *corbel.Bundle {
	t.Helper()
	root := os.Getenv("CORBEL_SHARED")
	require.NotEmpty(t, root, "set CORBEL_SHARED to the folder that holds upstream/")
	var paths []string
	for _, project := range referenceCRDs {
		paths = append(paths, filepath.Join(root, "upstream", project, "crds"))
	}
	for _, at := range moduleCRDs {
		dir, err := upstream.Dir(t.Context(), at[0], at[1])
		require.NoError(t, err)
		paths = append(paths, dir)
	}
	read, err := manifest.Read(paths...)
	require.NoError(t, err)
	b := &corbel.Bundle{Owner: "crds"}
	for _, object := range read.Objects {
		if object.Ref().GroupKind() == gvk.CRD {
			b.Objects = append(b.Objects, object)
		}
	}
	return b
}

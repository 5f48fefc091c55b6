// Package hubtest makes a real API server a hub, for tests.
package hubtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel/internal/tree"
)

var applying = metav1.ApplyOptions{FieldManager: "hubtest", Force: true}

func client(tb testing.TB, hub *rest.Config) dynamic.Interface {
	tb.Helper()
	quiet := *hub
	quiet.WarningHandlerWithContext = rest.NoWarnings{}
	c, err := dynamic.NewForConfig(&quiet)
	require.NoError(tb, err)
	return c
}

// Install applies upstream's CRD, serving the versions named.
func Install(tb testing.TB, hub *rest.Config, versions ...string) {
	tb.Helper()
	dir, err := exec.CommandContext(tb.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-inventory-api").Output()
	require.NoError(tb, err)
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "config/crd/bases/multicluster.x-k8s.io_clusterprofiles.yaml"))
	require.NoError(tb, err)
	var crd unstructured.Unstructured
	require.NoError(tb, yaml.Unmarshal(text, &crd))
	for _, version := range tree.As[[]any](crd.Object, "spec", "versions") {
		tree.As[tree.Map](version)["served"] = slices.Contains(versions, tree.As[string](version, "name"))
	}
	c := client(tb, hub)
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	_, err = c.Resource(crds).Apply(tb.Context(), crd.GetName(), &crd, applying)
	require.NoError(tb, err)
	require.EventuallyWithT(tb, func(collect *assert.CollectT) {
		for _, version := range []string{"v1alpha1", "v1alpha2"} {
			_, err := c.Resource(resourceAt(version)).List(tb.Context(), metav1.ListOptions{})
			assert.Equal(collect, slices.Contains(versions, version), err == nil, "%s: %v", version, err)
		}
	}, time.Minute, 100*time.Millisecond)
}

func resourceAt(version string) schema.GroupVersionResource {
	return v1alpha2.ClusterProfileSchemeGroupVersionResource.GroupResource().WithVersion(version)
}

// Profile returns a profile in the namespace "default", with one access provider.
func Profile(name, provider string, cluster v1alpha2.Cluster) *v1alpha2.ClusterProfile {
	return &v1alpha2.ClusterProfile{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha2.GroupVersion.String(), Kind: v1alpha2.ClusterProfileKind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault},
		Spec:       v1alpha2.ClusterProfileSpec{ClusterManager: v1alpha2.ClusterManager{Name: "test"}},
		Status:     v1alpha2.ClusterProfileStatus{AccessProviders: []v1alpha2.AccessProvider{{Name: provider, Cluster: cluster}}},
	}
}

// Extension returns an extension of a profile's cluster, from its JSON.
func Extension(name, content string) v1alpha2.NamedExtension {
	return v1alpha2.NamedExtension{Name: name, Extension: runtime.RawExtension{Raw: json.RawMessage(content)}}
}

// Publish writes a profile, typed or as a tree, and then its status, as a cluster manager does.
func Publish(tb testing.TB, hub *rest.Config, profile any) error {
	tb.Helper()
	content, err := tree.MapFrom(profile)
	require.NoError(tb, err)
	object := &unstructured.Unstructured{Object: content}
	profiles := client(tb, hub).Resource(resourceAt(object.GroupVersionKind().Version)).Namespace(object.GetNamespace())
	if _, err = profiles.Apply(tb.Context(), object.GetName(), object, applying); err == nil {
		_, err = profiles.ApplyStatus(tb.Context(), object.GetName(), object, applying)
	}
	return err
}

// Build compiles one of the programs under cmd, and returns its path.
func Build(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	out, err := exec.CommandContext(tb.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "github.com/corbel-sdk/corbel/cmd/"+name).CombinedOutput()
	require.NoError(tb, err, "%s", out)
	return path
}

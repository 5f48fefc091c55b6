//go:build vcluster

package vcluster_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/explain"
	"github.com/corbel-sdk/corbel/internal/apiserver"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/charttest"
	model "github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/upstream"
	"github.com/corbel-sdk/corbel/manifest"
)

// realChart is in a checkout of loft-sh/vcluster at the tag of chartVersion, as the reference folder has no templates.
func realChart(t *testing.T) corbel.Dir {
	t.Helper()
	checkout := os.Getenv("CORBEL_VCLUSTER")
	require.NotEmpty(t, checkout, "set CORBEL_VCLUSTER to a checkout of vCluster")
	return corbel.Dir(filepath.Join(checkout, "chart"))
}

func TestTheModelKnowsTheChartsPods(t *testing.T) {
	b := blocktest.Render(t, bare, variety(realChart(t))...)
	tenants := model.Of(rule.NewInput(b, rule.Context{}))
	require.Len(t, tenants, 6)
	for _, one := range tenants {
		modelled := map[string]*workload.Workload{}
		for _, w := range one.Pods() {
			if w.Pod.Labels[model.ManagedBy] == "" { // The control plane starts the others.
				modelled[w.Object.GetName()] = w
			}
		}
		rendered := workload.All(rule.NewInput(&corbel.Bundle{Objects: charttest.Render(t, one.Release)}, rule.Context{}))
		require.Len(t, rendered, len(modelled), one.Name)
		for _, want := range rendered {
			have := modelled[want.Object.GetName()]
			require.NotNil(t, have, want.Object.GetName())
			assert.Equal(t, want.Pod.Labels, have.Pod.Labels)
			assert.Equal(t, want.Account(), have.Account())
			if want.Object.GetName() == one.Name {
				assert.Equal(t, have.Ports()[0].ContainerPort, want.Pod.Spec.Containers[0].ReadinessProbe.HTTPGet.Port.IntVal)
				assert.Equal(t, fmt.Sprint(*want.Pod.Spec.Containers[0].SecurityContext.RunAsUser), one.User().Text())
			}
		}
	}
}

func TestTheModelDecidesAsTheChartsPoliciesDo(t *testing.T) {
	dns := corbel.YAML{Name: "dns", Text: "{apiVersion: v1, kind: Pod, metadata: {name: dns, namespace: kube-system, labels: {k8s-app: kube-dns}}}"}
	modelled := blocktest.Render(t, hosts["Calico"], append(variety(realChart(t))[1:3], neighbours, dns)...)
	rendered := *modelled
	for _, release := range modelled.Releases {
		if release.Chart == "vcluster" {
			policies := slices.DeleteFunc(charttest.Render(t, release), func(o corbel.Object) bool { return o.GetKind() != "NetworkPolicy" })
			require.Len(t, policies, 4)
			rendered.Objects = slices.Concat(rendered.Objects, policies)
		}
	}
	have, want := explain.NewNetwork(modelled, explain.Options{}), explain.NewNetwork(&rendered, explain.Options{})
	ends, counts := have.Matrix().Workloads, map[string]int{}
	callees := []explain.Call{{Host: explain.APIServer}, {Host: "example.com"}}
	for _, to := range ends {
		callees = append(callees, explain.Call{To: to})
	}
	for _, call := range callees {
		for _, call.From = range ends {
			for _, call.Port = range []int32{53, 80, 443, 1053, 2379, 6443, 8443, 10443} {
				for _, call.Protocol = range []corev1.Protocol{"TCP", "UDP"} {
					expected, err := want.Reach(call)
					require.NoError(t, err)
					actual, err := have.Reach(call)
					require.NoError(t, err)
					require.Equal(t, expected.Allowed, actual.Allowed, "%+v", call)
					counts[tree.Format(expected.Allowed)]++
				}
			}
		}
	}
	t.Log(counts)
	assert.Len(t, counts, 3, "some are allowed, some denied and some unknown")
}

func TestEveryImageIsMirrored(t *testing.T) {
	host := bare
	host.Mirror = corbel.Mirror{Registry: "mirror.example.com/all", PullSecrets: []string{"pull"}}
	release := blocktest.Render(t, host, variety(realChart(t))[1]).Releases[0]
	assert.Equal(t, 2, charttest.Render(t, release).RequireMirrored(t, host.Mirror.Registry, "pull"))

	// The control plane starts these two itself.
	chart := string(realChart(t))
	constants, err := os.ReadFile(filepath.Join(chart, "..", "pkg", "constants", "coredns.go"))
	require.NoError(t, err)
	for minor := 30; minor <= 36; minor++ {
		one := tenant("a")
		one.Kubernetes = fmt.Sprintf("1.%d.0", minor)
		values := tree.Map(blocktest.Render(t, host, one).Releases[0].Values)
		image, mirrored := strings.CutPrefix(tree.As[string](values, "controlPlane", "coredns", "deployment", "image"), "mirror.example.com/all/docker.io/")
		assert.True(t, mirrored)
		assert.Contains(t, string(constants), fmt.Sprintf(`"1.%d": %q`, minor, image))
		assert.Equal(t, "mirror.example.com/all/mirror.gcr.io", tree.As[string](values, "sync", "toHost", "pods", "rewriteHosts", "initContainer", "image", "registry"))
	}
}

func TestARealServerTakesTheTenants(t *testing.T) {
	server := apiserver.New(t)
	config := rest.CopyConfig(server.Config)
	config.QPS = -1
	options := deploy.Options{NoWait: true, Timeout: 5 * time.Minute}

	dir, err := upstream.Dir(t.Context(), upstream.Cilium, "pkg/k8s/apis/cilium.io/client/crds")
	require.NoError(t, err)
	crds, err := manifest.Read(dir)
	require.NoError(t, err)
	crds.Owner, crds.Objects = "crds", slices.DeleteFunc(crds.Objects, func(o corbel.Object) bool {
		return !slices.Contains([]string{"CiliumNetworkPolicy", "CiliumPodIPPool", "CiliumLoadBalancerIPPool", "CiliumL2AnnouncementPolicy"}, tree.As[string](o.Object, "spec", "names", "kind"))
	})
	_, err = deploy.Apply(t.Context(), config, crds, options)
	require.NoError(t, err)

	b := blocktest.Render(t, bare, variety(realChart(t))...)
	var writes []string
	for _, write := range server.WritesDuring(t, func() { _, err = deploy.Apply(t.Context(), config, b, options) }) {
		writes = append(writes, write.ObjectRef.Resource+" "+cmp.Or(write.ObjectRef.Name, write.ObjectRef.Namespace)) // A create has no name.
	}
	require.NoError(t, err)
	order := []string{"ciliumnetworkpolicies exposed-control-plane", "statefulsets exposed", "ciliumnetworkpolicies exposed-workloads"}
	require.Subset(t, writes, append(order, "ciliumpodippools exposed"))
	slices.Reverse(writes) // The last write of each is the one that is no dry run.
	assert.IsDecreasing(t, []int{slices.Index(writes, order[0]), slices.Index(writes, order[1]), slices.Index(writes, order[2])})
	assert.Greater(t, slices.Index(writes, "ciliumpodippools exposed"), slices.Index(writes, order[1]))

	again := server.WritesDuring(t, func() { _, err = deploy.Apply(t.Context(), config, b, options) })
	require.NoError(t, err)
	assert.Empty(t, apiserver.BesidesLeases(again), "a second apply writes nothing")

	// Helm passes over a field that the server does not know.
	strict, err := client.New(config, client.Options{FieldValidation: metav1.FieldValidationStrict})
	require.NoError(t, err)
	for _, release := range b.Releases {
		for _, object := range charttest.Render(t, release) {
			if slices.Contains([]string{"StatefulSet", "Deployment", "PodDisruptionBudget"}, object.GetKind()) {
				object.SetNamespace(release.Namespace)
				assert.NoError(t, client.IgnoreAlreadyExists(strict.Create(t.Context(), object.Unstructured, client.DryRunAll)), "%s", object.Ref())
			}
		}
	}
}

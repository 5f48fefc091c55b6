package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	kubeletapis "k8s.io/kubelet/pkg/apis"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
	"github.com/corbel-sdk/corbel/need"
)

// Kind is what a kind cluster needs beyond the facts of a [corbel.Cluster].
// Those give it its name, version, kube-proxy mode, node labels and zones, and
// its first pod and Service range of each IP family.
type Kind struct {
	// NodeImage is the nodes' image. Empty means kindest/node at the cluster's
	// version, taking "1.34" for 1.34.0, or kind's default if it states none.
	NodeImage string
	// Workers is the number of nodes beside the control plane. They join the
	// cluster's node pools in turn. Zero means one for each pool; with no pools
	// either, pods run on the control plane.
	Workers int
	// NoDefaultCNI leaves out kind's CNI. It is left out anyway if the cluster
	// installs a block that provides [need.PodNetwork].
	NoDefaultCNI bool
	// Kubelet is laid over kind's settings for every kubelet. Fields left zero
	// change nothing.
	Kubelet kubeletv1beta1.KubeletConfiguration
	// Images are copied from the local container engine to every node.
	Images []string
}

// OnKind returns the cluster with the facts that kind dictates: the API
// server's address and the distribution are kind's, and the nodes' network is
// unknown. Use it to test the description of a cluster that lives elsewhere.
func OnKind(cluster corbel.Cluster) corbel.Cluster {
	cluster.Network.APIServer = cluster.Name + "-control-plane:6443"
	cluster.Distribution, cluster.Network.BuiltInCNI = corbel.Kind, ""
	cluster.Network.Nodes, cluster.Network.MTU = nil, 0
	return cluster
}

// Config returns the YAML for "kind create cluster --config".
func (k Kind) Config(cluster corbel.Cluster) ([]byte, error) {
	bundle, hasCNI, err := renderForKind(cluster)
	if err != nil {
		return nil, err
	}
	var errs valid.Errors
	if k.Workers != 0 && k.Workers < len(cluster.NodePools) || k.Workers < 0 {
		errs.Invalid(field.NewPath("Kind", "Workers"), k.Workers, "give at least %d, one for each node pool, or leave it zero", len(cluster.NodePools))
	}
	config := v1alpha4.Cluster{
		TypeMeta:   v1alpha4.TypeMeta{APIVersion: "kind.x-k8s.io/v1alpha4", Kind: "Cluster"},
		Name:       cluster.Name,
		Networking: networking(&errs, cluster.Network),
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	config.Networking.DisableDefaultCNI = hasCNI || k.NoDefaultCNI

	image := cmp.Or(k.NodeImage, publishedImage(cluster.Kubernetes))
	config.Nodes = []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: image}}
	for _, labels := range k.workerLabels(cluster.NodePools) {
		maps.DeleteFunc(labels, func(key, _ string) bool { return kubeletRefuses(key) })
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: image, Labels: labels})
	}
	if config.KubeadmConfigPatches, err = k.patches(bundle); err != nil {
		return nil, err
	}
	return yaml.Marshal(config)
}

func publishedImage(kubernetes string) string {
	if kubernetes == "" {
		return ""
	}
	// A provider's suffix, as in "v1.34.3-eks-1", is in no tag.
	number := strings.TrimPrefix(kubernetes, "v")
	if suffix := strings.IndexAny(number, "-+"); suffix >= 0 {
		number = number[:suffix]
	}
	if number == version.Minor(number) {
		number += ".0"
	}
	return "kindest/node:v" + number
}

func networking(errs *valid.Errors, network corbel.Network) v1alpha4.Networking {
	pods, podFamily := subnets(network.Pods)
	services, serviceFamily := subnets(network.Services)
	if pods != "" && services != "" && podFamily != serviceFamily {
		errs.Invalid(field.NewPath("Network", "Services"), services, "kind needs the same IP families as in Pods, %s", pods)
	}
	return v1alpha4.Networking{
		IPFamily:      cmp.Or(podFamily, serviceFamily),
		PodSubnet:     pods,
		ServiceSubnet: services,
		KubeProxyMode: v1alpha4.ProxyMode(network.KubeProxy),
	}
}

// subnets picks the first range of each family, which is all that kubeadm takes.
func subnets(ranges []netip.Prefix) (string, v1alpha4.ClusterIPFamily) {
	if len(ranges) == 0 {
		return "", ""
	}
	first := ranges[0]
	other := slices.IndexFunc(ranges, func(p netip.Prefix) bool { return p.Addr().Is4() != first.Addr().Is4() })
	switch {
	case other >= 0:
		return fmt.Sprintf("%s,%s", first, ranges[other]), v1alpha4.DualStackFamily
	case first.Addr().Is4():
		return first.String(), v1alpha4.IPv4Family
	}
	return first.String(), v1alpha4.IPv6Family
}

// workerLabels deals the workers to the pools, and each pool's to its zones.
func (k Kind) workerLabels(pools []corbel.NodePool) []map[string]string {
	workers := make([]map[string]string, cmp.Or(k.Workers, len(pools)))
	if len(pools) == 0 {
		return workers
	}
	for i := range workers {
		pool := pools[i%len(pools)]
		workers[i] = map[string]string{}
		if len(pool.Zones) > 0 {
			workers[i][corev1.LabelTopologyZone] = pool.Zones[i/len(pools)%len(pool.Zones)]
		}
		maps.Copy(workers[i], pool.Labels)
	}
	return workers
}

// kubeletRefuses reports whether a kubelet would exit rather than give itself
// the label, as with node-role.kubernetes.io/worker.
func kubeletRefuses(label string) bool {
	domain, _, qualified := strings.Cut("."+label, "/")
	reserved := strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io")
	return qualified && reserved && !kubeletapis.IsKubeletLabel(label)
}

// patches are those of the cluster's tuning, and then the caller's own.
func (k Kind) patches(bundle *corbel.Bundle) ([]string, error) {
	var tuned v1alpha4.Cluster
	for _, file := range bundle.NodeFiles {
		if file.Path != kubelet.KindFile {
			continue
		}
		if err := yaml.Unmarshal([]byte(file.Content), &tuned); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Ref(), err)
		}
	}
	if reflect.ValueOf(k.Kubelet).IsZero() {
		return tuned.KubeadmConfigPatches, nil
	}
	k.Kubelet.SetGroupVersionKind(kubeletv1beta1.SchemeGroupVersion.WithKind("KubeletConfiguration"))
	set, err := kubelet.Written(k.Kubelet)
	if err != nil {
		return nil, err
	}
	patch, err := yaml.Marshal(set)
	return append(tuned.KubeadmConfigPatches, string(patch)), err
}

// renderForKind finds no CNI in one that is external or only provided: nothing in
// the bundle would replace kind's.
func renderForKind(cluster corbel.Cluster) (bundle *corbel.Bundle, hasCNI bool, err error) {
	var providers cniProviders
	cluster.Blocks = append(slices.Clone(cluster.Blocks), &providers)
	if bundle, err = cluster.Render(); err != nil {
		return nil, false, err
	}
	var installed []string
	for _, object := range bundle.Objects {
		installed = append(installed, object.Origin.Blocks...)
	}
	for _, release := range bundle.Releases {
		installed = append(installed, release.Origin.Blocks...)
	}
	for _, manifest := range bundle.Manifests {
		installed = append(installed, manifest.Origin.Blocks...)
	}
	return bundle, slices.ContainsFunc(providers, func(p corbel.Declared[need.PodNetwork]) bool { return slices.Contains(installed, p.By) }), nil
}

// cniProviders is a block that only listens, since a bundle does not keep offers.
type cniProviders []corbel.Declared[need.PodNetwork]

func (c *cniProviders) Render(s *corbel.Scope) error {
	*c = corbel.Offers[need.PodNetwork](s)
	return nil
}

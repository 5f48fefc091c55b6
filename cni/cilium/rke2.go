package cilium

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// RKE2 is an RKE2 cluster with "cni: cilium", which installs its own build of
// the chart. The block renders a HelmChartConfig, and Version only says which
// build that is, such as "1.19.400".
//
// That build has other defaults: pods take their node's range, portmap is
// chained, Cilium is not exclusive, and Hubble and Envoy's DaemonSet are off.
type RKE2 struct{}

func (RKE2) preset(network corbel.Network) []setting {
	if network.KubeProxy != corbel.NoKubeProxy {
		return nil
	}
	return apiServerAt("127.0.0.1:6443") // Every node has a load balancer here.
}

func isRKE2(platform Platform) bool {
	switch platform.(type) {
	case RKE2, *RKE2:
		return !valid.IsNil(platform)
	}
	return false
}

var rke2Config = corbel.Ref{Group: "helm.cattle.io", Kind: "HelmChartConfig", Namespace: "kube-system", Name: string(catalog.RKE2Cilium)}

func (c Install) asRKE2Ships(release corbel.Release, errs *valid.Errors) corbel.Release {
	if c.Name != "" || c.Namespace != "" || c.Source != nil {
		errs.Invalid(field.NewPath("Platform"), "RKE2", "RKE2 chooses the release's Name, Namespace and Source; leave them empty, or use cilium.Generic{}")
	}
	release.Name, release.Namespace, release.Chart = rke2Config.Name, rke2Config.Namespace, rke2Config.Name
	release.Source = gitops.RKE2Charts
	return release
}

func helmChartConfig(release corbel.Release) (runtime.Object, error) {
	return gitops.NewSpec().ChartConfig(release)
}

// annotated passes nil on, so that it can stand between a call and its error.
func annotated(object *unstructured.Unstructured, key, value string) *unstructured.Unstructured {
	if object != nil {
		object.SetAnnotations(map[string]string{key: value})
	}
	return object
}

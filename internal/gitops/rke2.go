package gitops

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// The kinds of the Helm controller in RKE2 and k3s.
var (
	HelmChart       = schema.GroupVersionKind{Group: "helm.cattle.io", Version: "v1", Kind: "HelmChart"}
	HelmChartConfig = HelmChart.GroupVersion().WithKind("HelmChartConfig")
)

// RKE2Charts is where RKE2 publishes the charts that it ships.
const RKE2Charts = corbel.Repository("https://rke2-charts.rancher.io")

// ValuesContent sets values as the text that every version of the Helm controller reads.
func (s Spec) ValuesContent(values corbel.Values) {
	var text strings.Builder
	if err := yamldoc.Encode(&text, tree.Map(values)); err != nil {
		s.Invalid(field.NewPath("Values"), field.OmitValueType{}, "use only what YAML can hold: %v", err)
	}
	s.Set("valuesContent", text.String())
}

// ChartConfig returns the HelmChartConfig that gives a release its values. An
// annotation keeps the chart's version, which the kind has no field for.
func (s Spec) ChartConfig(r corbel.Release) (*unstructured.Unstructured, error) {
	s.ValuesContent(r.Values)
	config, err := s.Object(HelmChartConfig, r.Namespace, r.Name)
	if err == nil && r.Version != "" {
		config.SetAnnotations(map[string]string{format.ChartVersion: r.Version})
	}
	return config, err
}

package calico

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Typha is where and how large its pods are. The operator decides how many: see [TyphaReplicas].
type Typha struct {
	// NodeLabels confine it to the nodes that have them. Each replica needs one.
	NodeLabels map[string]string
	Resources  corev1.ResourceRequirements
	// MetricsPort serves metrics. Zero means none.
	MetricsPort int32
}

// TyphaReplicas returns how many pods of Typha the operator runs for some nodes.
func TyphaReplicas(nodes int) int {
	switch {
	case nodes <= 2:
		return 1
	case nodes <= 4:
		return 2
	}
	return max(3, nodes/200+2)
}

type containerSpec struct {
	Name      string                      `json:"name"`
	Resources corev1.ResourceRequirements `json:"resources"`
}

func (t Typha) set(v fit.Values, errs *valid.Errors) {
	const pod = "installation.typhaDeployment.spec.template.spec."
	errs.Labels(field.NewPath("Typha", "NodeLabels"), t.NodeLabels)
	v.Optional(pod+"nodeSelector", t.NodeLabels)
	if t.Resources.Size() > 0 {
		v.Set(pod+"containers", []containerSpec{{"calico-typha", t.Resources}})
	}
	errs.OptionalPort(field.NewPath("Typha", "MetricsPort"), t.MetricsPort)
	v.Optional("installation.typhaMetricsPort", t.MetricsPort)
}

// checkTypha refuses a choice of nodes that cannot hold the replicas.
func (f fitting) checkTypha() {
	all, chosen, wanted := 0, 0, f.install.Typha.NodeLabels
	for _, pool := range f.facts.NodePools {
		if pool.Max == 0 {
			return
		}
		if all += pool.Max; len(wanted) > 0 && labels.SelectorFromSet(wanted).Matches(labels.Set(pool.Labels)) {
			chosen += pool.Max
		}
	}
	if replicas := TyphaReplicas(all); chosen > 0 && chosen < replicas {
		f.Refuse("Typha.NodeLabels", fmt.Sprintf("%d nodes take %d replicas, but at most %d nodes have these labels; choose more", all, replicas, chosen))
	}
}

package envoy

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/fit"
)

const group, apiVersion = "gateway.envoyproxy.io", "gateway.envoyproxy.io/v1alpha1"

// crds is an object's need for the Install, which may be in the platform's bundle.
type crds struct{}

func (crds) Need() string { return "Envoy Gateway" }

// An optIn is an object's need for a part of Envoy Gateway that is off by default. It is the key of the switch.
type optIn corbel.Path

const (
	backends = optIn(config + "extensionApis.enableBackend")
	patches  = optIn(config + "extensionApis.enableEnvoyPatchPolicy")
	lua      = optIn(config + "extensionApis.enableLua")
)

func (o optIn) Need() string { return "Envoy Gateway with " + string(o) }

func (o optIn) declare(d *corbel.Declaration) {
	d.Want(crds{})
	d.Want(o)
}

// newPolicy starts on a policy. One for routes adds to its Gateway's, unless it is to replace that.
func newPolicy(namespace, name string, targets []gateway.Target, replace bool, kinds ...gateway.Kind) attach.Spec {
	if len(targets) > 0 {
		namespace = cmp.Or(namespace, targets[0].Namespace)
	}
	s, at := attach.New(namespace, name), field.NewPath("Targets")
	if len(targets) == 0 {
		s.Required(at, "give one, such as a Gateway's Target()")
	}
	var refs, selectors []fit.Values
	routes := 0
	for i, target := range targets {
		if ref := s.Target(at.Index(i), target, kinds...); target.Selector.IsZero() {
			refs = append(refs, ref)
		} else {
			selectors = append(selectors, ref)
		}
		if target.Kind != gateway.KindGateway && target.Kind != gateway.KindListenerSet {
			routes++
		}
	}
	s.Optional("targetRefs", refs)
	s.Optional("targetSelectors", selectors)
	switch {
	case routes == 0 || replace:
	case routes < len(targets):
		s.Invalid(at, len(targets), "only a policy for routes alone can add to a Gateway's; split it, or set Replace")
	default:
		s.Set("mergeType", "StrategicMerge")
	}
	return s
}

func setDuration(s attach.Spec, key corbel.Path, at *field.Path, d time.Duration) {
	s.Optional(key, s.Duration(at, d))
}

func setCount(s attach.Spec, key corbel.Path, at *field.Path, count int) {
	s.NotNegative(at, count)
	s.Optional(key, count)
}

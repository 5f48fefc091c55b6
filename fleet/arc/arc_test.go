package arc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/arc"
	"github.com/corbel-sdk/corbel/fleet/argo"
	"github.com/corbel-sdk/corbel/internal/blocktest"
	"github.com/corbel-sdk/corbel/internal/ruletest"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const version = "0.14.2"

func scaleSet(edit func(*arc.ScaleSet)) arc.ScaleSet {
	set := arc.ScaleSet{Version: version, Name: "linux", URL: "https://github.com/example", Secret: "github"}
	edit(&set)
	return set
}

var (
	direct      = scaleSet(func(*arc.ScaleSet) {})
	throughArgo = scaleSet(func(s *arc.ScaleSet) { s.Argo = &argo.Application{} })
)

func TestMistakes(t *testing.T) {
	assert.ElementsMatch(t, []string{"Name", "URL", "Secret", "Max", "Containers.Size", "ControllerServiceAccount.Namespace"}, blocktest.Fields(t, corbel.Cluster{}, arc.ScaleSet{
		Version: version, Name: "a-name-of-forty-six-characters-is-one-too-long", URL: "https://github.com/", Min: 2, Max: 1,
		Containers: arc.Pods{}, ControllerServiceAccount: types.NamespacedName{Name: "a"},
	}))
	controller, own := arc.Controller{Version: version}, corbel.Values{"flags": corbel.Values{"excludeLabelPropagationPrefixes": []string{"team"}}}
	for want, blocks := range map[string][]corbel.Block{
		"cannot look for the controller":  {throughArgo},
		"watches only other":              {direct, arc.Controller{Version: version, Watch: "other"}},
		"both watch it":                   {direct, controller, arc.Controller{Version: version, Name: "b"}},
		"another minor version":           {direct, arc.Controller{Version: "0.13.1"}},
		"controllerServiceAccount.name":   {controller, scaleSet(func(s *arc.ScaleSet) { s.ControllerServiceAccount = types.NamespacedName{Namespace: "a", Name: "b"} })},
		"excludeLabelPropagationPrefixes": {throughArgo, arc.Controller{Version: version, Values: own}},
		"fills in Sources":                {arc.Controller{Version: version, Argo: &argo.Application{Destination: argo.Destination{Cluster: "edge"}}}},
		"Argo.Project":                    {arc.Controller{Version: version, Argo: &argo.Application{Project: "No"}}},
	} {
		t.Run(want, func(t *testing.T) { assert.ErrorContains(t, blocktest.Problems(t, corbel.Cluster{}, blocks...), want) })
	}
}

func TestTheLabelThatArgoCDTracksByIsExcluded(t *testing.T) {
	byLabel := argo.Install{Version: "10.1.1", Values: corbel.Values{"configs": tree.Map{"cm": tree.Map{
		"application.resourceTrackingMethod": "label", "application.instanceLabelKey": "example.com/app",
	}}}}
	assert.Empty(t, ruletest.Broken(t, corbel.Cluster{}, byLabel, arc.Controller{Version: version, ExcludeLabels: []string{"team"}}, throughArgo))

	plain, err := arc.Controller{Version: version}.Release()
	if assert.NoError(t, err) {
		set := scaleSet(func(s *arc.ScaleSet) {
			s.Argo, s.ControllerServiceAccount = &argo.Application{}, types.NamespacedName{Namespace: "a", Name: "b"}
		})
		assert.Equal(t, []string{"fleet/arc-label-propagation"}, ruletest.Broken(t, corbel.Cluster{}, byLabel, plain, set))
	}
}

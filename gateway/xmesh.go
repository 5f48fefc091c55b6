package gateway

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayx "sigs.k8s.io/gateway-api/apisx/v1alpha1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// An XMesh is to a mesh what a [Class] is to Gateways. It needs the experimental channel.
type XMesh struct {
	// Name and Controller are required.
	Name       string
	Controller gatewayv1.GatewayController
	// Parameters are the mesh's own. Zero means none.
	Parameters Parameters
	// Description has at most 64 characters.
	Description string

	_ grow.Room
}

var _ corbel.Declarer = XMesh{}

// Object returns the mesh.
func (m XMesh) Object() (*gatewayx.XMesh, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), m.Name)
	checkController(&errs, m.Controller)
	errs.AtMost(field.NewPath("Description"), len([]rune(m.Description)), 64)
	return checked(&errs, &gatewayx.XMesh{
		TypeMeta: experimentalMeta("XMesh"), ObjectMeta: metav1.ObjectMeta{Name: m.Name},
		Spec: gatewayx.MeshSpec{ControllerName: m.Controller, ParametersRef: m.Parameters.anywhere(&errs), Description: optional[string](m.Description)},
	})
}

// Declare asks for the experimental channel of Gateway API 1.4.
func (XMesh) Declare(d *corbel.Declaration) {
	d.Require(need.GatewayAPI{Version: "1.4", Experimental: true})
}

// Render adds the mesh.
func (m XMesh) Render(s *corbel.Scope) error { return add(s, m.Object) }

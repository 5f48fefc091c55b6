package gateway

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A Class is a GatewayClass. An implementation's block brings one, so list this
// only for a further one, or for an implementation that has no block.
type Class struct {
	// Name is required.
	Name string
	// Controller is required. Each implementation's package has its own.
	Controller gatewayv1.GatewayController
	// Parameters hold for all of the class's Gateways. Zero means none.
	Parameters Parameters

	_ grow.Room
}

var _ corbel.Declarer = Class{}

// Object returns the class.
func (c Class) Object() (*gatewayv1.GatewayClass, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), c.Name)
	checkController(&errs, c.Controller)
	return checked(&errs, &gatewayv1.GatewayClass{
		TypeMeta: typeMeta("GatewayClass"), ObjectMeta: metav1.ObjectMeta{Name: c.Name},
		Spec: gatewayv1.GatewayClassSpec{ControllerName: c.Controller, ParametersRef: c.Parameters.anywhere(&errs)},
	})
}

func checkController(errs *valid.Errors, name gatewayv1.GatewayController) {
	if domain, path, _ := strings.Cut(string(name), "/"); path == "" || len(validation.IsDNS1123Subdomain(domain)) > 0 {
		errs.Invalid(field.NewPath("Controller"), name, `write a domain and a path, such as "example.com/gateway-controller"`)
	}
}

// Declare asks for the API, and offers the class.
func (c Class) Declare(d *corbel.Declaration) {
	d.Require(baseAPI)
	d.Provide(need.GatewayClass{Name: c.Name})
}

// Render adds the class.
func (c Class) Render(s *corbel.Scope) error { return add(s, c.Object) }

package envoy

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/gateway"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An ExtensionPolicy is an EnvoyExtensionPolicy: code that the proxies run on each request.
type ExtensionPolicy struct {
	// Name, Namespace, Targets and Replace are as in a [SecurityPolicy].
	Name      string
	Namespace string
	Targets   []gateway.Target
	Replace   bool
	// Lua runs in order. One is required. A route's scripts run in place of its Gateway's.
	Lua []Lua
}

// Lua is a script that defines envoy_on_request, envoy_on_response or both.
type Lua struct {
	// Code is the script, and ConfigMap names one that has it under the key "lua". Set exactly one.
	Code, ConfigMap string
	// Context is what the script gets from filterContext().
	Context corbel.Values
}

var _ corbel.Declarer = ExtensionPolicy{}

// Object returns the policy.
func (p ExtensionPolicy) Object() (*unstructured.Unstructured, error) {
	s := newPolicy(p.Namespace, p.Name, p.Targets, p.Replace, gateway.KindGateway, gateway.KindListenerSet, gateway.KindHTTPRoute, gateway.KindGRPCRoute)
	at := field.NewPath("Lua")
	if s.AtMost(at, len(p.Lua), 16); len(p.Lua) == 0 {
		s.Required(at, "give a script")
	}
	var scripts []fit.Values
	for i, script := range p.Lua {
		scripts = append(scripts, script.build(s.Part(), at.Index(i)))
	}
	s.Set("lua", scripts)
	return s.Object(apiVersion, "EnvoyExtensionPolicy")
}

func (l Lua) build(s attach.Spec, at *field.Path) fit.Values {
	switch {
	case l.Code != "" && l.ConfigMap != "":
		s.Invalid(at.Child("ConfigMap"), l.ConfigMap, "set it or Code, not both")
	case l.ConfigMap != "":
		s.Name(at.Child("ConfigMap"), l.ConfigMap)
		s.Values = fit.Values{"type": "ValueRef", "valueRef": tree.Map{"group": "", "kind": "ConfigMap", "name": l.ConfigMap}}
	case strings.Contains(l.Code, "envoy_on_request") || strings.Contains(l.Code, "envoy_on_response"):
		s.Values = fit.Values{"type": "Inline", "inline": l.Code}
	default:
		s.Required(at.Child("Code"), "define envoy_on_request or envoy_on_response, or set ConfigMap")
	}
	if len(l.Context) > 0 {
		s.Set("filterContext", plainJSON(s, at.Child("Context"), l.Context))
	}
	return s.Values
}

// Declare has Envoy Gateway switch Lua on.
func (ExtensionPolicy) Declare(d *corbel.Declaration) { lua.declare(d) }

// Render adds the policy.
func (p ExtensionPolicy) Render(s *corbel.Scope) error { return custom.Add(s, p.Object) }

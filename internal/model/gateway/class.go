// Package gateway works out what Gateway API's controllers make of an input:
// which listeners are valid, where routes attach, and which match wins.
package gateway

import (
	"cmp"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An Implementation is a product that serves Gateways. Empty is one that is not known.
type Implementation string

// The known implementations.
const (
	Envoy   Implementation = "Envoy Gateway"
	Istio   Implementation = "Istio"
	Cilium  Implementation = "Cilium"
	Traefik Implementation = "Traefik"
	ALB     Implementation = "an ALB"
	NLB     Implementation = "an NLB"
	Lattice Implementation = "VPC Lattice"
)

var byController = map[string]Implementation{
	gatewayref.EnvoyController: Envoy, gatewayref.IstioController: Istio, gatewayref.CiliumController: Cilium,
	gatewayref.TraefikController: Traefik, gatewayref.ALBController: ALB, gatewayref.NLBController: NLB, gatewayref.LatticeController: Lattice,
}

var charts = map[Implementation][]catalog.Chart{
	Envoy: {catalog.EnvoyGateway}, Istio: {catalog.Istiod}, Cilium: {catalog.Cilium, catalog.RKE2Cilium},
	Traefik: {catalog.Traefik}, ALB: {catalog.AWSBalancers}, NLB: {catalog.AWSBalancers}, Lattice: {catalog.Lattice},
}

// Installs returns the releases of the implementation's controller.
func (i Implementation) Installs(in *rule.Input) []chart.Install { return chart.Of(in, charts[i]...) }

// ownKinds says who reads the API groups of the implementations' policies, filters and backends.
var ownKinds = map[string][]Implementation{
	EnvoyGroup: {Envoy}, "traefik.io": {Traefik}, "gateway.k8s.aws": {ALB, NLB}, "application-networking.k8s.aws": {Lattice},
}

// Foreign reports whether an API group is known to be another implementation's.
func (i Implementation) Foreign(group string) bool {
	return i != "" && ownKinds[group] != nil && !slices.Contains(ownKinds[group], i)
}

// OnAWS reports whether the data plane is Amazon's, with no proxy in the cluster.
func (i Implementation) OnAWS() bool { return i == ALB || i == NLB || i == Lattice }

// A Class is a GatewayClass: one of the input, or one that a release makes.
type Class struct {
	Name           string
	Implementation Implementation
	// Object is empty for one that a release makes.
	Object corbel.Object
	At     rule.Location
}

// merges reports whether a class of Envoy Gateway has one set of proxies for all its Gateways.
func (c *Class) merges(in *rule.Input) bool {
	proxy, found := in.Object(gatewayref.At(c.Object, gvk.ConfigMap, "spec.parametersRef"))
	return found && tree.As[bool](proxy.Object, "spec", "mergeGateways")
}

func classesOf(in *rule.Input) map[string]*Class {
	classes := map[string]*Class{}
	made := func(name string, by Implementation, install chart.Install) {
		classes[name] = &Class{Name: name, Implementation: by, At: rule.AtValue(install.Release, "")}
	}
	for _, istiod := range Istio.Installs(in) {
		for _, name := range []string{"istio", "istio-remote", "istio-waypoint", "istio-east-west"} {
			made(name, "", istiod) // All but the first are the mesh's own, and follow other rules.
		}
		made("istio", Istio, istiod)
	}
	for _, cilium := range Cilium.Installs(in) {
		if !cilium.Get("gatewayAPI.gatewayClass.create").Is("false") {
			made("cilium", Cilium, cilium)
		}
	}
	for _, traefik := range Traefik.Installs(in) {
		if !traefik.Get("gatewayClass.enabled").Off() && !traefik.Get("providers.kubernetesGateway.enabled").Off() {
			made(cmp.Or(traefik.Get("gatewayClass.name").Text(), "traefik"), Traefik, traefik)
		}
	}
	for _, object := range in.Objects(gvk.GatewayClass) {
		controller := tree.As[string](object.Object, "spec", "controllerName")
		class := &Class{Name: object.GetName(), Implementation: byController[controller], Object: object, At: rule.At(object, "spec.controllerName")}
		if slices.ContainsFunc(Envoy.Installs(in), func(e chart.Install) bool { return e.Get("config.envoyGateway.gateway.controllerName").Is(controller) }) {
			class.Implementation = Envoy
		}
		classes[class.Name] = class
	}
	return classes
}

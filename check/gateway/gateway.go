// Package gateway holds the rules about Gateway API's objects and their implementations.
package gateway

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/nearest"
)

// Rules returns the area's rules.
func Rules() []rule.Rule {
	return []rule.Rule{
		crdVersion, experimentalField, crdTwoOwners, invalidSpec,
		classMissing, parametersMissing, noLoadBalancer, unsupportedFeature, externalName,
		listenerConflict, setNotAllowed, certNotPermitted, certMissing, certIssuerMissing, certHosts,
		noMatchingParent, routeNotAllowed, hostnameMismatch, backendNotPermitted, backendNotFound, backendDenied, noEffectiveBackend,
		shadowedRoute, routeConflict, regexPrecedence, redirectLoop, policyTargetMissing, meshRoute,
		ciliumDisabled, ciliumNeedsKPR, ciliumNeedsProxy, ciliumClass, ciliumHostNetwork,
		envoyFeatureOff, envoyBasicAuth, envoyOverrides, traefikPort,
		lbcLayers, lbcCertificates, lbcTargetType, lbcTargetMissing, latticePrune, latticeNetwork, knativeConfig, knativeLocal,
	}
}

// with ends a finding's Why with the reason that the controller will give.
func with[R ~string](why string, reason R) string { return fmt.Sprintf("%s (reason %s)", why, reason) }

func related(at rule.Location, message string) []rule.Related {
	return []rule.Related{at.Note(message)}
}

// ifAbsent is the severity of something that the input lacks, and another repository may have.
func ifAbsent(p *rule.Pass, from corbel.Object) rule.Severity {
	switch {
	case p.Complete():
		return rule.Error
	case len(from.Origin.Blocks) > 0:
		return rule.Info
	}
	return rule.Warning
}

// ifMistyped is the severity of something that the input lacks, while it has what was probably meant.
func ifMistyped(p *rule.Pass) rule.Severity {
	if p.Complete() {
		return rule.Error
	}
	return rule.Warning
}

// namesIn lists the objects of a kind in a namespace.
func namesIn(in *rule.Input, kind schema.GroupKind, namespace string) []string {
	type names map[corbel.Ref][]string
	return rule.Shared(in, func(in *rule.Input) names {
		found := names{}
		for _, object := range in.All() {
			place := object.Ref()
			place.Name = ""
			found[place] = append(found[place], object.GetName())
		}
		return found
	})[corbel.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace}]
}

// slipOf returns the name of a neighbour of the same kind that a reference misses by a slip, or "".
func slipOf(in *rule.Input, ref corbel.Ref) string {
	meant, _ := nearest.Slip(ref.Name, namesIn(in, ref.GroupKind(), ref.Namespace))
	return meant
}

func didYouMean(name string) string { return fmt.Sprintf("did you mean %q?", name) }

func eachRule(p *rule.Pass, visit func(route *model.Route, r *model.Rule)) {
	for _, route := range model.Of(p.Input).Routes {
		for _, r := range route.Rules {
			visit(route, r)
		}
	}
}

func eachParent(p *rule.Pass, visit func(route *model.Route, a *model.Attachment)) {
	for _, route := range model.Of(p.Input).Routes {
		for _, a := range route.Parents {
			visit(route, a)
		}
	}
}

// once reports whether a key is new to a set, and adds it.
func once[K comparable](seen map[K]bool, key K) bool {
	isNew := !seen[key]
	seen[key] = true
	return isNew
}

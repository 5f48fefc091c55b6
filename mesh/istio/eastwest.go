package istio

import (
	"errors"

	networkingapi "istio.io/api/networking/v1alpha3"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
)

const eastWestName = "istio-eastwestgateway"

// addEastWest lets in the calls of other networks, and of the clusters that this one serves.
func (m Membership) addEastWest(s *corbel.Scope, c charts) error {
	spans, serves := m.spansNetworks(), m.servesRemotes(s.Facts().Name)
	if !spans && !serves {
		return nil
	}
	if m.Mode == AmbientMode {
		object := tunnelGateway(c.namespace, eastWestName, meshkeys.EastWestClass)
		object.Labels[meshkeys.Network] = m.Network
		object.Spec.Listeners[0].TLS = &gatewayv1.ListenerTLSConfig{
			Mode:    new(gatewayv1.TLSModeTerminate),
			Options: map[gatewayv1.AnnotationKey]gatewayv1.AnnotationValue{"gateway.istio.io/tls-terminate-mode": "ISTIO_MUTUAL"},
		}
		c.after(s, corbel.Ref{Group: gatewayv1.GroupName, Kind: object.Kind, Namespace: c.namespace, Name: eastWestName}, "istiod runs it")
		return s.Add(object)
	}
	release, err := c.gateway(part{Component: Component{Values: m.EastWestValues}, name: eastWestName, typed: fit.Values{"networkGateway": m.Network}})
	if err != nil {
		return valid.Rename(err, map[string]string{"Values": "EastWestValues"})
	}
	c.after(s, release.Ref(), "its pods get their image from istiod")
	errs := []error{s.AddRelease(release)}
	if spans {
		errs = append(errs, s.Add(passthrough(release, "cross-network", networkingapi.ServerTLSSettings_AUTO_PASSTHROUGH, []string{"*.local"}, server{"tls", meshkeys.EastWest})))
	}
	if serves {
		const name = "istiod"
		to := serviceHost(c.namespace, istiodName(c.revision))
		errs = append(errs,
			s.Add(passthrough(release, name, networkingapi.ServerTLSSettings_PASSTHROUGH, []string{"*"}, server{"tls-istiod", meshkeys.XDS}, server{"tls-webhook", meshkeys.Webhook})),
			s.Add(sniRoutes(c.namespace, name, "*", []string{name}, leg{name, meshkeys.XDS, to, meshkeys.XDS}, leg{name, meshkeys.Webhook, to, 443})))
	}
	return errors.Join(errs...)
}

package mesh

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/immutable"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/pki"
)

var cacertsShape = rule.Rule{
	ID:       "mesh/cacerts-shape",
	Severity: rule.Error,
	Doc: `The Secret "cacerts" is not a certificate authority that istiod can sign with.

It needs ca-cert.pem, ca-key.pem, root-cert.pem and cert-chain.pem, or cert-manager's tls.crt, tls.key and ca.crt. The signer must be an authority, in date, the key's own, and under one of the roots. Text that is not PEM is taken to be filled in later.`,
	Run: func(p *rule.Pass) {
		for _, secret := range p.Objects(gvk.Secret) {
			if secret.GetName() != immutable.CASecret || secret.GetNamespace() != istioNamespace(p.Input) {
				continue
			}
			if field, fault := faultOf(secret); fault != "" {
				p.Report(rule.Finding{
					At: rule.At(secret, field), Message: fault, Why: "istiod does not start, or signs what no peer believes", Fix: "issue the cluster's authority again, and store all its parts",
				})
			}
		}
	},
}

func istioNamespace(in *rule.Input) string {
	if c, installed := model.IstioOf(in); installed {
		return c.Istiod.Namespace
	}
	return model.RootNamespace(in)
}

func faultOf(secret corbel.Object) (corbel.Path, string) {
	have, wanted := model.SecretKeys(secret), []string{"ca-cert.pem", "ca-key.pem", immutable.RootsKey, "cert-chain.pem"}
	if slices.Contains(have, "tls.crt") {
		wanted = []string{"tls.crt", "tls.key", "ca.crt"}
	}
	if lacking := slices.DeleteFunc(slices.Clone(wanted), func(key string) bool { return slices.Contains(have, key) }); len(lacking) > 0 && len(have) > 0 {
		return "", "the Secret lacks " + strings.Join(lacking, " and ")
	}
	text, at, _ := model.SecretText(secret, wanted[0])
	chain, err := pki.Certificates(text)
	// istiod holds its signer to the Secret's own roots, whatever else the mesh believes.
	switch trust := model.SecretTrust(secret); {
	case !bytes.Contains(text, []byte("-----BEGIN")) || match.IsVariable(string(text)):
		return "", ""
	case err != nil:
		return at, wanted[0] + " cannot be read: " + err.Error()
	case !chain[0].IsCA:
		return at, "the signer is not a certificate authority"
	case time.Now().After(chain[0].NotAfter):
		return at, "the signer expired on " + chain[0].NotAfter.Format(time.DateOnly)
	case len(trust.Roots) > 0 && !pki.Chains(trust.Chain, trust.Roots):
		return at, "the signer is under none of the roots"
	}
	text, at, _ = model.SecretText(secret, wanted[1])
	if key, err := pki.Key(text); err == nil && !pki.Matches(chain[0], key) {
		return at, "the key is not the signer's"
	}
	return "", ""
}

var jwtOptional = rule.Rule{
	ID:       "mesh/jwt-optional",
	Severity: rule.Warning,
	Doc: `A RequestAuthentication verifies tokens, and no policy asks for one.

It refuses a bad token, and lets a request with none pass.`,
	Run: func(p *rule.Pass) {
		asks := map[string]bool{}
		for _, a := range model.Authorizations(p.Input) {
			for _, r := range a.Rules {
				if a.Action == model.Custom || slices.ContainsFunc(r.Conditions(), model.Condition.NeedsToken) {
					asks[a.Object.GetNamespace()] = true
				}
			}
		}
		root := model.RootNamespace(p.Input)
		for _, object := range p.Objects(model.RequestAuthentication) {
			// One for the whole mesh serves a policy of any namespace.
			if namespace := object.GetNamespace(); !asks[namespace] && !asks[root] && (namespace != root || len(asks) == 0) {
				p.Report(rule.Finding{
					At: rule.At(object, "spec.jwtRules"), Message: "no AuthorizationPolicy asks for these tokens",
					Why: "a request with no token passes", Fix: "add a policy with requestPrincipals, or one that denies notRequestPrincipals",
				})
			}
		}
	},
}

var principalFormat = rule.Rule{
	ID:       "mesh/principal-format",
	Severity: rule.Error,
	Doc: `An AuthorizationPolicy names a caller in a way that never matches.

A principal is written TRUST-DOMAIN/ns/NAMESPACE/sa/ACCOUNT, with no "spiffe://". And a sidecar whose mutual TLS is disabled knows no caller's identity.`,
	Run: func(p *rule.Pass) {
		for _, a := range model.Authorizations(p.Input) {
			for _, r := range a.Rules {
				for _, c := range r.Conditions() {
					i := slices.IndexFunc(c.Values, func(value string) bool { return strings.HasPrefix(value, "spiffe://") })
					if c.Key == model.SourcePrincipal && i >= 0 {
						p.Report(rule.Finding{
							At: rule.At(a.Object, c.Path+corbel.Path(fmt.Sprintf("[%d]", i))), Message: `the principal starts with "spiffe://"`,
							Why: "it matches no caller", Fix: "write it as " + strings.TrimPrefix(c.Values[i], "spiffe://"),
						})
					} else if mode, off := tlsOff(p.Input, a, r); off && c.NeedsCertificate() && !c.Not {
						p.Report(rule.Finding{
							At: rule.At(a.Object, c.Path), Message: "the rule goes by identity, and its pods have mutual TLS disabled",
							Why: "it matches no caller", Fix: "switch mutual TLS on, or go by address", Related: see(mode.At(), "it is disabled here"),
						})
					}
				}
			}
		}
	},
}

// tlsOff reports whether mutual TLS is disabled on every port that a rule is for.
func tlsOff(in *rule.Input, a *model.Authorization, r model.AuthorizationRule) (mode model.Setting, off bool) {
	if len(in.Objects(model.PeerAuthentication)) == 0 {
		return mode, false
	}
	for _, w := range a.Selected(in) {
		for _, port := range portsOf(r, w) {
			if mode = model.MutualTLS(in, w, port); mode.Value != model.Disabled || model.InIstio(in, w).Proxy != model.Sidecar {
				return mode, false
			}
		}
	}
	return mode, mode.Value == model.Disabled
}

// portsOf returns a rule's own, or else the workload's and one that stands for any other.
func portsOf(r model.AuthorizationRule, w *workload.Workload) (ports []int32) {
	for _, c := range r.Conditions() {
		for _, value := range c.Values {
			if port, err := strconv.ParseInt(value, 10, 32); err == nil && c.Key == model.DestinationPort && !c.Not {
				ports = append(ports, int32(port))
			}
		}
	}
	if len(ports) > 0 {
		return ports
	}
	for _, port := range w.Ports() {
		ports = append(ports, port.ContainerPort)
	}
	return append(ports, 0)
}

var denyWithoutPort = rule.Rule{
	ID:       "mesh/deny-without-port",
	Severity: rule.Warning,
	Doc: `A rule denies by HTTP alone, on every port.

On a port that is plain TCP those conditions are dropped, so the rule denies all of it. A policy for a gateway is left alone.`,
	Run: func(p *rule.Pass) {
		for _, a := range model.Authorizations(p.Input) {
			for _, r := range a.Rules {
				conditions := r.Conditions()
				onlyHTTP := len(conditions) > 0 && !slices.ContainsFunc(conditions, func(c model.Condition) bool { return !c.ReadsHTTP() })
				if a.Action != model.Deny || !onlyHTTP || forGateway(a.Subject) {
					continue
				}
				if _, ambient := coversAmbient(p.Input, a.Subject); !ambient { // mesh/l7-on-ztunnel has more to say.
					p.Report(rule.Finding{
						At: rule.At(a.Object, r.Path), Message: "the rule denies by HTTP, and names no port",
						Why: "it also denies all TCP that is not HTTP", Fix: "add the ports that serve HTTP to its operation",
					})
				}
			}
		}
	},
}

func forGateway(subject model.Subject) bool {
	return strings.Contains(subject.Labels.String(), "gateway") || slices.ContainsFunc(subject.Targets, func(t model.Target) bool { return t.Kind == gvk.Gateway.Kind })
}

package change

import (
	"crypto/x509"
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/pki"
)

var trustRoot = rule.Rule{
	ID:       "change/trust-root",
	Severity: rule.Error,
	Doc: `A mesh's root of trust is changed in fewer than three steps.

Workloads hold their certificates, and the roots that they believe, until they renew them. So first add the new root, then switch the issuer, and only then drop the old root. Let every workload renew after each step: a day with Istio's defaults, or a restart with Linkerd.`,
	Run: comparing(func(p *rule.Pass, previous *rule.Input) {
		for _, trustOf := range []func(*rule.Input) mesh.Trust{mesh.IstioTrust, mesh.LinkerdTrust} {
			was, now := trustOf(previous), trustOf(p.Input)
			finding := rule.Finding{At: now.RootsAt, Why: "workloads with old and new certificates refuse each other"}
			switch {
			case len(was.Roots) == 0 || len(now.Roots) == 0:
				continue
			case !now.MoreRoots && !slices.ContainsFunc(was.Roots, func(root *x509.Certificate) bool { return pki.Chains([]*x509.Certificate{root}, now.Roots) }):
				finding.Message, finding.Fix = "none of the mesh's roots of trust is kept", "keep the old root beside the new until every certificate has been renewed"
			case !was.MoreRoots && len(now.Chain) > 0 && !pki.Chains(now.Chain, was.Roots):
				finding.At, finding.Message = now.IssuerAt, "the new issuer is under a root that the workloads do not believe yet"
				finding.Fix = "apply the new root alone first, and switch the issuer once every workload has it"
			case !now.MoreRoots && len(was.Chain) > 0 && !pki.Chains(was.Chain, now.Roots):
				finding.Message = "the root is dropped that the workloads' certificates are still under"
				finding.Fix = "switch the issuer alone first, and drop the root once every certificate has been renewed"
			default:
				continue
			}
			p.Report(finding)
		}
	}),
}

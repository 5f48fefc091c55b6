package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gatewayref"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/hostname"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/gateway"
	"github.com/corbel-sdk/corbel/internal/model/secret"
	"github.com/corbel-sdk/corbel/internal/tree"
)

const certManager = "cert-manager.io"

var certificate = schema.GroupKind{Group: certManager, Kind: "Certificate"}

var certIssuerMissing = rule.Rule{
	ID:       "gateway/cert-issuer-missing",
	Severity: rule.Error,
	Doc: `A Certificate, or a Gateway's annotation, names an issuer of cert-manager that is not there.

It is an error with --complete. Otherwise it is a warning if the name is a slip away from another, or is that of an issuer of the other kind.`,
	Run: func(p *rule.Pass) {
		for _, c := range p.Objects(certificate) {
			written := tree.As[tree.Map](c.Object, "spec", "issuerRef")
			if group := tree.As[string](written, "group"); group == "" || group == certManager {
				reportIssuer(p, c, "spec.issuerRef", cmp.Or(tree.As[string](written, "kind"), "Issuer"), tree.As[string](written, "name"))
			}
		}
		for _, g := range p.Objects(gvk.Gateway) {
			for _, named := range [][2]string{{"/issuer", "Issuer"}, {"/cluster-issuer", "ClusterIssuer"}} {
				if key, own := certManager+named[0], g.GetAnnotations(); own[certManager+"/issuer-kind"]+own[certManager+"/issuer-group"] == "" {
					reportIssuer(p, g, corbel.Path(tree.Join("metadata", "annotations", key)), named[1], own[key])
				}
			}
		}
	},
}

func reportIssuer(p *rule.Pass, from corbel.Object, field corbel.Path, kind, name string) {
	to := corbel.Ref{Group: certManager, Kind: "Issuer", Namespace: from.GetNamespace(), Name: name}
	other := corbel.Ref{Group: certManager, Kind: "ClusterIssuer", Name: name}
	if kind == other.Kind {
		to, other = other, to
	}
	if name == "" || kind != to.Kind || from.GetNamespace() == "" || mayHave(p.Input, to) {
		return
	}
	finding := rule.Finding{At: rule.At(from, field), Message: fmt.Sprintf("%s is not in the input", to), Why: "the certificate is never issued"}
	unseen := cluster.Unseen(p.Input, "cert-manager")
	if !p.Complete() || unseen != "" {
		finding.Severity = rule.Warning
	}
	_, hasOther := p.Object(other)
	switch meant := slipOf(p.Input, to); {
	case meant != "":
		finding.Fix = didYouMean(meant)
	case hasOther:
		finding.Fix = fmt.Sprintf("name it as %s, which is in the input", other)
	case !p.Complete():
		return
	case unseen != "":
		p.Lacks(unseen)
		return
	default:
		finding.Fix = "add it, or correct the name"
	}
	p.Report(finding)
}

var certHosts = rule.Rule{
	ID:       "gateway/cert-hosts",
	Severity: rule.Warning,
	Doc: `A listener's certificates have none of its host names.

It is judged where cert-manager's Certificates in the input make them all. In a certificate "*" stands for exactly one label. Traefik, which chooses among the certificates of all listeners, is passed over.`,
	Run: func(p *rule.Pass) {
		for _, g := range model.Of(p.Input).Gateways {
			for _, l := range g.Listeners {
				if l.TLS == nil || l.Passthrough() || l.Host == "" || g.Implementation.OnAWS() || g.Implementation == model.Traefik {
					continue
				}
				names, first := certifiedNames(p.Input, l)
				if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return mayCertify(name, l.Host) }) {
					p.Report(rule.Finding{
						At: l.At(".hostname"), Message: fmt.Sprintf("listener %s serves %s, with a certificate for %s", l.Name, l.Host, strings.Join(names, ", ")),
						Why: "clients refuse the certificate", Fix: fmt.Sprintf("add %s to the Certificate's dnsNames", l.Host),
						Related: related(rule.At(first, "spec.dnsNames"), "they are here"),
					})
				}
			}
		}
	},
}

// certifiedNames returns those of all a listener's certificates, or none if any is not known.
func certifiedNames(in *rule.Input, l *model.Listener) (names []string, first corbel.Object) {
	for i := range l.TLS.CertificateRefs {
		c, found := secret.Maker(in, gatewayref.At(l.Owner.Object, gvk.Secret, l.Path+corbel.Path(fmt.Sprintf(".tls.certificateRefs[%d]", i))))
		if !found || c.Ref().GroupKind() != certificate || in.Partial(c.Ref(), "spec.dnsNames") {
			return nil, first
		}
		if i == 0 {
			first = c
		}
		names = append(names, tree.Texts(tree.As[any](c.Object, "spec", "dnsNames"))...)
		if common := tree.As[string](c.Object, "spec", "commonName"); common != "" && !slices.Contains(names, common) {
			names = append(names, common)
		}
	}
	return names, first
}

// mayCertify reports whether a certificate's name is good for some host of a listener.
func mayCertify(name, host string) bool {
	name = strings.ToLower(name)
	if model.IsVariable(name+host) || strings.HasPrefix(name, "enc[") {
		return true
	}
	_, parent, _ := strings.Cut(host, ".")
	return name == host || name == "*."+parent || strings.HasPrefix(host, "*.") && hostname.Intersect(host, name) && len(name) >= len(host)
}

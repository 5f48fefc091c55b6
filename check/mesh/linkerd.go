package mesh

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/cidr"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/immutable"
	"github.com/corbel-sdk/corbel/internal/model/chart"
	"github.com/corbel-sdk/corbel/internal/model/cluster"
	model "github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/secret"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/internal/tree"
)

func linkerdRules() []rule.Rule {
	return []rule.Rule{linkerdIdentity, linkerdNetworks, linkerdServer, linkerdLink}
}

var linkerdIdentity = rule.Rule{
	ID:       "mesh/linkerd-identity",
	Severity: rule.Error,
	Doc: `Linkerd's control plane lacks a trust anchor or an issuer, or cannot sign with the one it has.

The chart makes neither. The issuer must be an authority with a P-256 key, under one of the anchors.`,
	Run: func(p *rule.Pass) {
		for _, c := range chart.Of(p.Input, catalog.LinkerdControlPlane) {
			anchors, external, scheme := c.Written("identityTrustAnchorsPEM"), c.Written("identity.externalCA"), c.Written("identity.issuer.scheme")
			required := func(value chart.Value, what, fix string) {
				if !value.Known {
					p.Lacks(c.Missing())
				} else if strings.TrimSpace(value.Text()) == "" {
					p.Report(rule.Finding{At: value.At, Message: "Linkerd has no " + what, Why: "the chart does not render", Fix: fix})
				}
			}
			if external.Off() {
				required(anchors, "trust anchor", "set identityTrustAnchorsPEM to the root's certificate")
			} else if !external.Known || external.On() {
				anchors = chart.Value{}
			}
			switch scheme.Or("linkerd.io/tls").Text() {
			case "linkerd.io/tls":
				const fix = "set it, or set identity.issuer.scheme to kubernetes.io/tls and put the issuer in Secret " + immutable.LinkerdIssuer
				certificate, key := c.Written("identity.issuer.tls.crtPEM"), c.Written("identity.issuer.tls.keyPEM")
				required(certificate, "issuer's certificate", fix)
				required(key, "issuer's key", fix)
				linkerdReportIssuer(p, certificate.At, certificate.Text(), key.Text(), anchors)
			case "kubernetes.io/tls":
				linkerdReportSecret(p, c, anchors)
			case "":
				p.Lacks(c.Missing())
			}
		}
	},
}

const linkerdCannotSign = "no proxy gets a certificate that it can use"

func linkerdReportSecret(p *rule.Pass, c chart.Install, anchors chart.Value) {
	ref := corbel.Ref{Kind: gvk.Secret.Kind, Namespace: c.Namespace, Name: immutable.LinkerdIssuer}
	switch maker, found := secret.Maker(p.Input, ref); {
	case !found && p.Complete() && !secret.MayBeMade(p.Input, c.Namespace):
		p.Report(rule.Finding{
			At: c.Get("identity.issuer.scheme").At, Message: ref.String() + " is not in the cluster", Why: "the control plane does not start", Fix: "create it, or have cert-manager issue it",
		})
	case !found:
	case maker.Ref() == ref:
		text := func(key string) string {
			decoded, _ := base64.StdEncoding.DecodeString(tree.As[string](maker.Object, "data", key))
			return string(decoded) + tree.As[string](maker.Object, "stringData", key)
		}
		linkerdReportIssuer(p, rule.At(maker, ""), text("tls.crt"), text("tls.key"), anchors)
	case !tree.As[bool](maker.Object, "spec", "isCA"):
		p.Report(rule.Finding{At: rule.At(maker, "spec.isCA"), Message: "Linkerd's issuer is not an authority", Why: linkerdCannotSign, Fix: "set isCA to true"})
	case tree.As[string](maker.Object, "spec", "privateKey", "algorithm") != "ECDSA" || tree.As[int64](maker.Object, "spec", "privateKey", "size") > 256:
		p.Report(rule.Finding{
			At: rule.At(maker, "spec.privateKey"), Message: "Linkerd's issuer does not get a P-256 key", Why: linkerdCannotSign, Fix: "set the algorithm to ECDSA, and the size to 256",
		})
	}
}

// linkerdReportIssuer passes over what is not PEM, which may be encrypted or filled in later.
func linkerdReportIssuer(p *rule.Pass, at rule.Location, certificate, key string, anchors chart.Value) {
	chain, err := pki.Certificates([]byte(certificate))
	if err != nil {
		return
	}
	signer, errKey := pki.Key([]byte(key))
	roots, errRoots := pki.Certificates([]byte(anchors.Text()))
	finding := rule.Finding{At: at, Why: linkerdCannotSign, Fix: "issue an intermediate with a P-256 key from a trust anchor"}
	switch {
	case !chain[0].IsCA:
		finding.Message = "Linkerd's issuer is not an authority"
	case !pki.IsP256(chain[0]):
		finding.Message = "Linkerd's issuer does not have a P-256 key"
	case errKey == nil && !pki.Matches(chain[0], signer):
		finding.Message, finding.Fix = "the key is not that of Linkerd's issuer", "give the two that belong together"
	case errRoots == nil && !pki.Chains(chain, roots):
		finding.Message, finding.Related = "Linkerd's issuer is under none of its trust anchors", []rule.Related{anchors.At.Note("these are the anchors")}
	default:
		return
	}
	p.Report(finding)
}

var linkerdNetworks = rule.Rule{
	ID:       "mesh/linkerd-networks",
	Severity: rule.Error,
	Doc: `The cluster's pods or Services lie outside Linkerd's clusterNetworks.

Proxies take any other address for the outside world: they do not look it up, and use no mTLS to it. The default is the private ranges.`,
	Run: func(p *rule.Pass) {
		facts := cluster.Of(p.Input)
		for _, c := range chart.Of(p.Input, catalog.LinkerdControlPlane) {
			listed := c.Get("clusterNetworks")
			var networks []netip.Prefix
			for text := range strings.SplitSeq(listed.Text(), ",") {
				prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
				listed.Known, networks = listed.Known && err == nil, append(networks, prefix)
			}
			switch {
			case len(facts.Pods)+len(facts.Services) == 0:
				p.Lacks("the pod and Service ranges")
				continue
			case !listed.Known:
				p.Lacks(c.Missing())
				continue
			}
			lacks := func(address netip.Addr) bool {
				return !slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
			}
			for _, own := range slices.Concat(facts.Pods, facts.Services) {
				if (own.Addr().Is4() || c.Get("disableIPv6").Off()) && (lacks(own.Addr()) || lacks(cidr.Last(own.Prefix))) {
					p.Report(rule.Finding{
						At: listed.At, Message: fmt.Sprintf("clusterNetworks does not cover %s", own.Prefix), Why: "calls there get no mTLS, no routes and no balancing",
						Fix: fmt.Sprintf("add %s to it", own.Prefix), Related: []rule.Related{own.At.Note("this is the range")},
					})
				}
			}
		}
	},
}

func linkerdPolicies(in *rule.Input, kind string) []corbel.Object {
	return in.Objects(schema.GroupKind{Group: "policy.linkerd.io", Kind: kind})
}

// linkerdSelects takes a selector that is absent, or cannot be read, to choose nothing.
func linkerdSelects(selector tree.Map, set map[string]string) bool {
	var typed metav1.LabelSelector
	if selector == nil || tree.Decode(selector, &typed) != nil {
		return false
	}
	compiled, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && compiled.Matches(labels.Set(set))
}

var linkerdServer = rule.Rule{
	ID:       "mesh/linkerd-server",
	Severity: rule.Warning,
	Doc: `A Linkerd Server admits nobody, or names a port that its pods do not have.

A Server denies whatever no policy opens. If that is what you mean, write accessPolicy: deny.`,
	Run: func(p *rule.Pass) {
		for _, server := range linkerdPolicies(p.Input, "Server") {
			spec := tree.As[tree.Map](server.Object, "spec")
			if spec["accessPolicy"] == nil && !linkerdMayGrant(p.Input, server) {
				p.Report(rule.Finding{
					At: rule.At(server, ""), Message: "no policy opens this Server", Why: "every call to the port is refused",
					Fix: "add an AuthorizationPolicy that targets it, or set accessPolicy",
				})
			}
			name := tree.As[string](spec, "port")
			chosen := slices.DeleteFunc(slices.Clone(workload.All(p.Input)), func(w *workload.Workload) bool {
				return w.Object.GetNamespace() != server.GetNamespace() || !linkerdSelects(tree.As[tree.Map](spec, "podSelector"), w.Pod.Labels)
			})
			// The proxy's own ports are added when a pod starts.
			if name != "" && !strings.HasPrefix(name, "linkerd-") && len(chosen) > 0 && !slices.ContainsFunc(chosen, func(w *workload.Workload) bool {
				_, found := w.Port(name, "TCP")
				return found
			}) {
				p.Report(rule.Finding{
					At: rule.At(server, "spec.port"), Message: fmt.Sprintf("none of its pods has a port named %q", name), Why: "its policies apply to nothing",
					Fix: "use the name of a containerPort, or a number", Related: []rule.Related{rule.At(chosen[0].Object, "").Note("it selects this")},
				})
			}
		}
	},
}

func linkerdMayGrant(in *rule.Input, server corbel.Object) bool {
	beside := func(kind string, grants func(spec tree.Map) bool) bool {
		return slices.ContainsFunc(linkerdPolicies(in, kind), func(policy corbel.Object) bool {
			return policy.GetNamespace() == server.GetNamespace() && grants(tree.As[tree.Map](policy.Object, "spec"))
		})
	}
	return slices.ContainsFunc(in.Releases(), func(r corbel.Release) bool { return r.Namespace == server.GetNamespace() }) ||
		beside("ServerAuthorization", func(spec tree.Map) bool {
			return tree.As[string](spec, "server", "name") == server.GetName() || linkerdSelects(tree.As[tree.Map](spec, "server", "selector"), server.GetLabels())
		}) ||
		beside("AuthorizationPolicy", func(spec tree.Map) bool {
			kind, name := tree.As[string](spec, "targetRef", "kind"), tree.As[string](spec, "targetRef", "name")
			if strings.EqualFold(kind, "Server") {
				return name == server.GetName()
			}
			// The namespace, or a route that is out of sight, may lead to it.
			route, found := in.Object(corbel.Ref{Group: tree.As[string](spec, "targetRef", "group"), Kind: kind, Namespace: server.GetNamespace(), Name: name})
			return !found || slices.ContainsFunc(tree.As[[]any](route.Object, "spec", "parentRefs"), func(parent any) bool {
				return tree.As[string](parent, "name") == server.GetName()
			})
		})
}

var linkerdLink = rule.Rule{
	ID:       "mesh/linkerd-link",
	Severity: rule.Error,
	Doc: `A Linkerd Link mirrors nothing, or a Service that cannot be reached.

Each needs an entry in the multicluster chart's controllers. With the other cluster's bundle, its gateway, its pods' range and
the namespaces of its exports are checked too.`,
	Run: func(p *rule.Pass) {
		for _, link := range p.Objects(schema.GroupKind{Group: "multicluster.linkerd.io", Kind: "Link"}) {
			linkerdReportController(p, link)
			for _, peer := range model.Linked(p.Input) {
				if name := peer.Facts().Name; name != "" && name == tree.As[string](link.Object, "spec", "targetClusterName") {
					linkerdReportPeer(p, link, peer)
				}
			}
		}
	},
}

func linkerdReportController(p *rule.Pass, link corbel.Object) {
	// A link used to bring a controller of its own.
	_, own := p.Object(corbel.Ref{Group: "apps", Kind: "Deployment", Namespace: link.GetNamespace(), Name: "linkerd-service-mirror-" + link.GetName()})
	if own || slices.ContainsFunc(p.Releases(), func(r corbel.Release) bool { return r.Chart == "linkerd-multicluster-link" }) {
		return
	}
	for _, c := range chart.Of(p.Input, catalog.LinkerdMulticluster) {
		if controllers := c.Get("controllers"); !controllers.Known {
			p.Lacks(c.Missing())
		} else if !slices.ContainsFunc(tree.As[[]any](controllers.Value), func(controller any) bool {
			return tree.As[string](controller, "link", "ref", "name") == link.GetName()
		}) {
			p.Report(rule.Finding{
				At: controllers.At, Message: "no controller serves Link " + link.GetName(), Why: "none of that cluster's Services is mirrored",
				Fix: "add {link: {ref: {name: " + link.GetName() + "}}} to controllers", Related: []rule.Related{rule.At(link, "").Note("this is the link")},
			})
		}
	}
}

func linkerdReportPeer(p *rule.Pass, link corbel.Object, peer *rule.Input) {
	name, spec := peer.Facts().Name, tree.As[tree.Map](link.Object, "spec")
	creates := slices.ContainsFunc(chart.Of(p.Input, catalog.LinkerdMulticluster), func(c chart.Install) bool { return !c.Written("enableNamespaceCreation").Off() })
	for _, service := range peer.Objects(gvk.Service) {
		chosenBy := func(key string) bool {
			selector := tree.As[tree.Map](spec, key)
			return len(selector) > 0 && linkerdSelects(selector, service.GetLabels())
		}
		byGateway, direct := chosenBy("selector"), chosenBy("remoteDiscoverySelector") || chosenBy("federatedServiceSelector")
		finding := rule.Finding{At: rule.At(link, ""), Why: fmt.Sprintf("%s of cluster %s cannot be called from here", service.Ref(), name)}
		overlap := slices.IndexFunc(cluster.Of(p.Input).Pods, func(own cluster.Range) bool {
			_, found := cluster.Overlapping(cluster.Of(peer).Pods, own.Prefix)
			return found
		})
		switch {
		case direct && overlap >= 0:
			finding.Message = fmt.Sprintf("it is called pod to pod, but the pods of cluster %s are in %s too", name, cluster.Of(p.Input).Pods[overlap].Prefix)
			finding.Fix = "export it through the gateway, or give the clusters ranges of their own"
		case byGateway && !direct && slices.ContainsFunc(chart.Of(peer, catalog.LinkerdMulticluster), func(c chart.Install) bool { return c.Get("gateway.enabled").Off() }):
			finding.Message, finding.Fix = "cluster "+name+" has no gateway", "enable it there, or export the Service pod to pod"
		case (byGateway || direct) && !creates && lacksNamespace(p.Input, service.GetNamespace()):
			finding.Message, finding.Fix = "this cluster has no namespace "+service.GetNamespace(), "create it, if pods here call the Service"
			finding.Severity = rule.Info // It may be meant for other clusters.
		default:
			continue
		}
		p.Report(finding)
	}
}

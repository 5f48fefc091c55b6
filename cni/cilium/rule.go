package cilium

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/cni"
	"github.com/corbel-sdk/corbel/internal/policy"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Rule allows, or denies, connections with any of its peers on any of its ports.
type Rule struct {
	// Peers are those of package cni, an [Entity], a [ServiceAccount] or
	// [RemotePods], and on egress a [Service] or an [FQDN]. One is required.
	Peers []cni.Peer
	// Ports are those of the end that is called. One is required, or else an ICMP.
	Ports []cni.Port
	// ICMP are the messages to match.
	ICMP []ICMP
	// HTTP narrows TCP ports to these requests, and answers others with 403. A rule
	// for the same peer and port that has no HTTP lifts the limit.
	HTTP []HTTP
	// DNS narrows egress to a resolver to questions about these names.
	DNS []FQDN
	// Deny wins over every rule that allows. It cannot have HTTP, DNS or an FQDN.
	Deny bool
	// Authenticated allows only peers that prove who they are through SPIRE, and
	// encrypts nothing. Cilium 1.20 deprecates it for [Ztunnel].
	Authenticated bool
}

// HTTP matches a request. Method, Path and Host are regular expressions for the
// whole text. One field is required.
type HTTP struct {
	Method, Path, Host string
	// Headers must all be there, with these values. An empty value matches any.
	Headers map[string]string
}

// ICMP is a type of message.
type ICMP struct {
	// Family is IPv4 or IPv6. It is required.
	Family Families
	Type   uint8
}

// Ping returns the echo requests of both families.
func Ping() []ICMP { return []ICMP{{IPv4, 8}, {IPv6, 128}} }

// mostPorts is Cilium's limit on one list of ports, or of ICMP types.
const mostPorts = 40

// A side is where a rule stands.
type side struct {
	direction   cni.Direction
	clusterWide bool
	ofNodes     bool
}

// build returns a rule for each kind of peer, and for ports apart from ICMP.
func (r Rule) build(errs *valid.Errors, at *field.Path, on side) []ruleSpec {
	policy.RequirePeers(errs, at.Child("Peers"), len(r.Peers))
	var peers peersSpec
	for i, peer := range r.Peers {
		peers.add(errs, at.Child("Peers").Index(i), peer, on.clusterWide)
	}
	switch {
	case on.direction == cni.Ingress && len(peers.Services)+len(peers.FQDNs) > 0:
		errs.Invalid(at.Child("Peers"), field.OmitValueType{}, "a Service or a DNS name is no source; name the pods or the addresses")
	case r.Deny && r.Authenticated:
		errs.Invalid(at.Child("Authenticated"), true, "is for a rule that allows; remove it")
	case r.Deny && len(peers.FQDNs) > 0:
		errs.Invalid(at.Child("Peers"), field.OmitValueType{}, "Cilium cannot deny by DNS name; allow the other names instead")
	}
	var traffic, rules []ruleSpec
	if len(r.Ports) > 0 || len(r.ICMP) == 0 || r.inspects() {
		traffic = append(traffic, ruleSpec{Ports: r.ports(errs, at, on)})
	}
	if len(r.ICMP) > 0 {
		traffic = append(traffic, ruleSpec{ICMPs: r.icmps(errs, at.Child("ICMP"))})
	}
	for _, kind := range peers.byKind() {
		for _, rule := range traffic {
			if on.direction == cni.Ingress {
				rule.fromSpec = fromSpec{kind.Endpoints, kind.Entities, kind.CIDRs, kind.Nodes}
			} else {
				rule.peersSpec = kind
			}
			if r.Authenticated {
				rule.Authentication = map[string]string{"mode": "required"}
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

func (r Rule) inspects() bool { return len(r.HTTP)+len(r.DNS) > 0 }

func (r Rule) ports(errs *valid.Errors, at *field.Path, on side) []portsSpec {
	ports := policy.Ports(errs, at.Child("Ports"), r.Ports)
	l7 := r.l7(errs, at, on, ports)
	var lists []portsSpec
	for chunk := range slices.Chunk(ports, mostPorts) {
		list := portsSpec{Rules: l7}
		for _, port := range chunk {
			spec := portSpec{Port: port.Name, Protocol: string(port.Protocol)}
			if port.Name == "" {
				spec.Port = strconv.Itoa(int(port.Number)) // Zero is every port.
			}
			if port.End > port.Number {
				spec.EndPort = port.End
			}
			list.Ports = append(list.Ports, spec)
		}
		lists = append(lists, list)
	}
	return lists
}

func (r Rule) l7(errs *valid.Errors, at *field.Path, on side, ports []policy.Port) l7Spec {
	refuse := func(name, why string) { errs.Invalid(at.Child(name), field.OmitValueType{}, "%s", why) }
	some := func(is func(policy.Port) bool) bool { return slices.ContainsFunc(ports, is) }
	switch hasHTTP, hasDNS := len(r.HTTP) > 0, len(r.DNS) > 0; {
	case !r.inspects():
	case r.Deny:
		refuse("Deny", "Cilium denies only by peer and port; allow the other requests instead")
	case hasHTTP && hasDNS:
		refuse("DNS", "a rule has HTTP or DNS; make two rules")
	case len(r.Ports) > 0 && len(ports) == 0 || some(func(p policy.Port) bool { return p.All }):
		refuse("Ports", "Cilium cannot inspect every port; list those to inspect")
	case hasHTTP && on.ofNodes:
		refuse("HTTP", "Cilium does not inspect the HTTP of nodes; remove it")
	case hasHTTP && some(func(p policy.Port) bool { return p.Protocol != corev1.ProtocolTCP }):
		refuse("Ports", "HTTP is inspected only on TCP; move the other ports to another rule")
	case hasDNS && on.direction == cni.Ingress:
		refuse("DNS", "DNS is inspected only on egress; move it to the policy of the pods that ask")
	case hasDNS && some(func(p policy.Port) bool { return p.End > p.Number }):
		refuse("Ports", "DNS is not inspected on a range; list the ports")
	}
	var spec l7Spec
	for i, request := range r.HTTP {
		spec.HTTP = append(spec.HTTP, request.spec(errs, at.Child("HTTP").Index(i)))
	}
	for i, name := range r.DNS {
		spec.DNS = append(spec.DNS, name.spec(errs, at.Child("DNS").Index(i)))
	}
	return spec
}

func (h HTTP) spec(errs *valid.Errors, at *field.Path) httpSpec {
	if h.Method+h.Path+h.Host == "" && len(h.Headers) == 0 {
		errs.Required(at, `set a field; any request is Path: ".*"`)
	}
	errs.Pattern(at.Child("Method"), h.Method)
	errs.Pattern(at.Child("Path"), h.Path)
	errs.Pattern(at.Child("Host"), h.Host)
	spec := httpSpec{Method: h.Method, Path: h.Path, Host: h.Host}
	for _, name := range tree.Keys(h.Headers) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(h.Headers[name]) {
			errs.Invalid(at.Child("Headers").Key(name), field.OmitValueType{}, "write a header's name and value as HTTP allows them")
		}
		spec.Headers = append(spec.Headers, strings.TrimSuffix(name+": "+h.Headers[name], ": "))
	}
	return spec
}

func (r Rule) icmps(errs *valid.Errors, at *field.Path) []icmpSpec {
	var fields []icmpField
	for i, message := range r.ICMP {
		valid.RequiredOneOf(errs, at.Index(i).Child("Family"), message.Family, IPv4, IPv6)
		fields = append(fields, icmpField(message))
	}
	var lists []icmpSpec
	for chunk := range slices.Chunk(fields, mostPorts) {
		lists = append(lists, icmpSpec{Fields: chunk})
	}
	return lists
}

// has reports whether some rule has a peer of type P that passes a test.
func has[P cni.Peer](rules []Rule, test func(P) bool) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool {
		return slices.ContainsFunc(r.Peers, func(peer cni.Peer) bool {
			typed, is := policy.Value(peer).(P)
			return is && test(typed)
		})
	})
}

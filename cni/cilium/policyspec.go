package cilium

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel/internal/custom"
)

var (
	policyKind        = custom.Kind[policySpec]{APIVersion: "cilium.io/v2", Name: "CiliumNetworkPolicy"}
	clusterPolicyKind = custom.Kind[policySpec]{APIVersion: "cilium.io/v2", Name: "CiliumClusterwideNetworkPolicy"}
)

type policySpec struct {
	EndpointSelector  *metav1.LabelSelector `json:"endpointSelector,omitempty"`
	NodeSelector      *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	EnableDefaultDeny struct {
		Ingress bool `json:"ingress"`
		Egress  bool `json:"egress"`
	} `json:"enableDefaultDeny"`
	Ingress     []ruleSpec `json:"ingress,omitempty"`
	IngressDeny []ruleSpec `json:"ingressDeny,omitempty"`
	Egress      []ruleSpec `json:"egress,omitempty"`
	EgressDeny  []ruleSpec `json:"egressDeny,omitempty"`
}

// A ruleSpec has one kind of peer, in one direction.
type ruleSpec struct {
	fromSpec
	peersSpec
	Ports []portsSpec `json:"toPorts,omitempty"`
	ICMPs []icmpSpec  `json:"icmps,omitempty"`

	Authentication map[string]string `json:"authentication,omitempty"`
}

type peersSpec struct {
	Endpoints []*metav1.LabelSelector `json:"toEndpoints,omitempty"`
	Entities  []Entity                `json:"toEntities,omitempty"`
	CIDRs     []cidrSpec              `json:"toCIDRSet,omitempty"`
	Nodes     []*metav1.LabelSelector `json:"toNodes,omitempty"`
	Services  []serviceSpec           `json:"toServices,omitempty"`
	FQDNs     []nameSpec              `json:"toFQDNs,omitempty"`
}

type fromSpec struct {
	FromEndpoints []*metav1.LabelSelector `json:"fromEndpoints,omitempty"`
	FromEntities  []Entity                `json:"fromEntities,omitempty"`
	FromCIDRs     []cidrSpec              `json:"fromCIDRSet,omitempty"`
	FromNodes     []*metav1.LabelSelector `json:"fromNodes,omitempty"`
}

// byKind splits the peers, as Cilium refuses a rule with two kinds of them.
func (p peersSpec) byKind() []peersSpec {
	var kinds []peersSpec
	for _, kind := range []peersSpec{
		{Endpoints: p.Endpoints}, {Entities: p.Entities}, {CIDRs: p.CIDRs}, {Nodes: p.Nodes}, {Services: p.Services}, {FQDNs: p.FQDNs},
	} {
		if len(kind.Endpoints)+len(kind.Entities)+len(kind.CIDRs)+len(kind.Nodes)+len(kind.Services)+len(kind.FQDNs) > 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

type cidrSpec struct {
	CIDR   string   `json:"cidr"`
	Except []string `json:"except,omitempty"`
}

type serviceSpec struct {
	Service struct {
		Name      string `json:"serviceName"`
		Namespace string `json:"namespace"`
	} `json:"k8sService"`
}

type nameSpec struct {
	MatchName    FQDN `json:"matchName,omitempty"`
	MatchPattern FQDN `json:"matchPattern,omitempty"`
}

type portsSpec struct {
	Ports []portSpec `json:"ports"`
	Rules l7Spec     `json:"rules,omitzero"`
}

type portSpec struct {
	Port     string `json:"port"`
	EndPort  int32  `json:"endPort,omitempty"`
	Protocol string `json:"protocol"`
}

type l7Spec struct {
	HTTP []httpSpec `json:"http,omitempty"`
	DNS  []nameSpec `json:"dns,omitempty"`
}

type httpSpec struct {
	Method  string   `json:"method,omitempty"`
	Path    string   `json:"path,omitempty"`
	Host    string   `json:"host,omitempty"`
	Headers []string `json:"headers,omitempty"`
}

type icmpSpec struct {
	Fields []icmpField `json:"fields"`
}

type icmpField struct {
	Family Families `json:"family"`
	Type   uint8    `json:"type"`
}

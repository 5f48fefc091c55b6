package cilium

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An L2Announcement is a CiliumL2AnnouncementPolicy: one node answers ARP and
// NDP for each load balancer's address. The Services must have the external
// traffic policy Cluster, as that node may have none of their pods.
type L2Announcement struct {
	// Name is required.
	Name string
	// Services are those to announce. It is required.
	Services ServiceSelector
	// Nodes are those that may answer. Unset means all.
	Nodes corbel.Selector
	// Interfaces are regular expressions for those to answer on, such as "^eth0$".
	// Empty means all.
	Interfaces []string
	// ExternalIPs also announces the Services' external IPs.
	ExternalIPs bool
	// MaxServices sizes the agents' rate limit. Zero means one for each address of
	// the cluster's pools, up to 1,000.
	MaxServices int
}

var _ corbel.Declarer = L2Announcement{}

type l2Spec struct {
	ServiceSelector *metav1.LabelSelector `json:"serviceSelector"`
	NodeSelector    *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	Interfaces      []string              `json:"interfaces,omitempty"`
	LoadBalancerIPs bool                  `json:"loadBalancerIPs"`
	ExternalIPs     bool                  `json:"externalIPs,omitempty"`
}

var l2Kind = custom.Kind[l2Spec]{APIVersion: "cilium.io/v2alpha1", Name: "CiliumL2AnnouncementPolicy"}

// Object returns the policy.
func (a L2Announcement) Object() (*unstructured.Unstructured, error) {
	var errs valid.Errors
	errs.Name(field.NewPath("Name"), a.Name)
	errs.Selector(field.NewPath("Nodes"), a.Nodes.LabelSelector())
	errs.NotNegative(field.NewPath("MaxServices"), a.MaxServices)
	for i, pattern := range a.Interfaces {
		errs.Pattern(field.NewPath("Interfaces").Index(i), pattern)
	}
	return l2Kind.New(&errs, "", a.Name, l2Spec{
		ServiceSelector: a.Services.build(&errs, field.NewPath("Services")), NodeSelector: a.Nodes.LabelSelector(),
		Interfaces: a.Interfaces, LoadBalancerIPs: true, ExternalIPs: a.ExternalIPs,
	})
}

// leased is an announcement's need for the feature, and for a lease on each Service. Zero is unknown.
type leased struct{ services int }

func (leased) Need() string { return "a rate limit that carries its leases" }

// Declare asks Cilium for the feature, and for a rate limit to match.
func (a L2Announcement) Declare(d *corbel.Declaration) {
	wantAgents(d)
	d.Want(leased{max(a.MaxServices, 0)})
}

// Render adds the policy.
func (a L2Announcement) Render(s *corbel.Scope) error { return custom.Add(s, a.Object) }

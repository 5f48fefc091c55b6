package kernel

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/kubelet"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Karpenter is an EC2NodeClass, named as the tuning is, for a NodePool of yours to refer to.
// The kubelet's settings that scheduling depends on are its own fields, and the rest is user
// data. A change replaces the nodes. Set its other fields with a corbel.Patch.
type Karpenter struct {
	// AMI is an alias, such as "al2023@v20260901" or "bottlerocket@v1.50.0". It is required.
	AMI string
	// Role is the name of the nodes' IAM role. It is required.
	Role string
	// Discovery is the tag karpenter.sh/discovery of the subnets and security groups. Empty means the cluster's name.
	Discovery string

	_ grow.Room
}

var alias = regexp.MustCompile(`^(al2023|bottlerocket)@[A-Za-z0-9._-]+$`)

func (k Karpenter) nodeOS() corbel.NodeOS {
	if parts := alias.FindStringSubmatch(k.AMI); parts != nil {
		return corbel.NodeOS(parts[1])
	}
	return ""
}

func (Karpenter) carries(s Setting) bool { return onNode(s) }

// scheduled are the kubelet's fields that an EC2NodeClass has.
var scheduled = []string{
	"clusterDNS", "cpuCFSQuota", "evictionHard", "evictionMaxPodGracePeriod", "evictionSoft", "evictionSoftGracePeriod",
	"imageGCHighThresholdPercent", "imageGCLowThresholdPercent", "kubeReserved", "maxPods", "podsPerCore", "systemReserved",
}

// droppedForBottlerocket are the kubelet's fields that Karpenter leaves out, as it writes its user data anew.
var droppedForBottlerocket = []string{"memorySwap.swapBehavior", "podsPerCore", reservedCores}

func (p *plan) fitKarpenter() {
	if !slices.ContainsFunc(p.tuning.deliveries(), is[Karpenter]) {
		return
	}
	if cores := kubelet.Cores(p.value(Kubelet, reservedCores)); cores > 0 {
		p.set(Kubelet, "kubeReserved.cpu", strconv.Itoa(cores), "Karpenter does not read reservedSystemCPUs")
	}
	for _, name := range droppedForBottlerocket {
		switch i := p.index(Kubelet, name); {
		case i < 0 || p.pool.OS != corbel.Bottlerocket:
		case p.settings[i].profile != "":
			p.settings[i].leaveOut("Karpenter drops it from Bottlerocket's settings")
		default:
			p.errs.Invalid(field.NewPath("Kubelet"), name, "Karpenter drops that from Bottlerocket's settings; remove it, or use AL2023")
		}
	}
}

func (k Karpenter) deliver(p *plan, at *field.Path, own settings) []parcel {
	if k.nodeOS() == "" {
		p.errs.Invalid(at.Child("AMI"), k.AMI, `write an alias of AL2023 or Bottlerocket, such as "al2023@v20260901"`)
	}
	p.errs.Text(at.Child("Role"), k.Role, "name the nodes' IAM role")
	discovered := func() []any {
		return []any{tree.Map{"tags": tree.Map{"karpenter.sh/discovery": cmp.Or(k.Discovery, p.facts.Name)}}}
	}
	spec := tree.Map{
		"amiSelectorTerms": []any{tree.Map{"alias": k.AMI}}, "role": k.Role,
		"subnetSelectorTerms": discovered(), "securityGroupSelectorTerms": discovered(),
	}
	isField := func(s Setting) bool { return s.Place == Kubelet && slices.Contains(scheduled, tree.Split(s.Name)[0]) }
	fields := own.where(isField).config(Kubelet)
	if len(fields) > 0 {
		spec["kubelet"] = fields
	}
	if rest := own.where(func(s Setting) bool { return !isField(s) }); len(rest) > 0 && k.nodeOS() == corbel.AL2023 {
		spec["userData"] = AL2023{}.userData(p, at, rest)
	} else if len(rest) > 0 {
		spec["userData"] = Bottlerocket{}.userData(p, at, rest)
	}
	metadata := tree.Map{"name": cmp.Or(p.tuning.Name, p.tuning.Pool, "default")}
	if p.tuning.Pool != "" {
		metadata["labels"] = tree.Map{kubelet.PoolLabel: p.tuning.Pool}
	}
	return []parcel{{settings: own, object: &unstructured.Unstructured{Object: tree.Map{
		"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": metadata, "spec": spec,
	}}}}
}

package fleet

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/network"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/tree"
)

var tenantPoolOverlap = rule.Rule{
	ID:       "fleet/tenant-pool-overlap",
	Severity: rule.Warning,
	Doc: `A range of a vCluster's pods or load balancers overlaps another pool.

It judges what cni/cidr-overlap and cni/lb-pool-overlap cannot: Cilium's pod pools where Cilium's release is not in the input, and MetalLB's pools. A pool is a tenant's if the tenant's namespace names it, or it names that namespace.`,
	Run: func(p *rule.Pass) {
		if len(vcluster.Of(p.Input)) == 0 {
			return
		}
		spans := poolSpans(p.Input)
		slices.SortStableFunc(spans, func(a, b poolSpan) int { return a.From().Compare(b.From()) })
		for i, first := range spans {
			for _, second := range spans[i+1:] {
				if !first.Overlaps(second.IPRange) {
					break
				}
				own, other := second, first
				if own.tenant == "" {
					own, other = first, second
				}
				if own.tenant != "" && own.pool != other.pool && (!own.judged || !other.judged) {
					p.Report(rule.Finding{
						At: own.at, Message: fmt.Sprintf("%s, a range of the tenant %s, overlaps %s of %s", own, own.tenant, other, other.pool),
						Why: "sooner or later two things have one address", Fix: "give each pool addresses of its own, as cni.Planner does",
						Related: []rule.Related{other.at.Note("the other is here")},
					})
				}
			}
		}
	},
}

// A poolSpan is a run of a pool's addresses.
type poolSpan struct {
	netipx.IPRange
	pool, tenant string
	at           rule.Location
	// judged says that the rules of area cni compare it with all others that are.
	judged bool
}

func (s poolSpan) String() string {
	if prefix, is := s.Prefix(); is {
		return prefix.String()
	}
	return s.IPRange.String()
}

func poolSpans(in *rule.Input) (spans []poolSpan) {
	byNamespace, byPodPool := map[string]string{}, map[string]string{}
	for _, t := range vcluster.Of(in) {
		byNamespace[t.Namespace] = t.Name
		if namespace := workload.NamespaceOf(in, t.Namespace); namespace.Defined {
			for _, key := range []string{"ip-pool", "ipv4-pool", "ipv6-pool"} {
				byPodPool[namespace.Object.GetAnnotations()["ipam.cilium.io/"+key]] = t.Name
			}
		}
	}
	delete(byNamespace, "")
	delete(byPodPool, "")
	for _, pool := range network.Pools(in) {
		// A CNI need not use the cluster's own range, and a small cluster never reaches most of Cilium's default.
		if pool.Of != "" && !pool.Default {
			spans = append(spans, poolSpan{netipx.RangeOfPrefix(pool.Prefix), pool.Label(), byPodPool[pool.Name], pool.At, true})
		}
	}
	for _, block := range cilium.LBPools(in) {
		namespace := cilium.Selector(block.Pool.Object, "spec", "serviceSelector").Sample()[match.Own.Key("io.kubernetes.service.namespace")]
		spans = append(spans, poolSpan{netipx.IPRangeFrom(block.First, block.Last), block.Pool.Ref().String(), byNamespace[namespace], block.At, true})
	}
	if len(cilium.Of(in)) == 0 {
		for _, pool := range in.Objects(cilium.PodIPPool) {
			namespace := cilium.Selector(pool.Object, "spec", "namespaceSelector").Sample()[match.Own.Key(corev1.LabelMetadataName)]
			tenant := cmp.Or(byPodPool[pool.GetName()], byNamespace[namespace])
			spans = append(spans, slices.Concat(listedSpans(pool, tenant, "spec.ipv4.cidrs"), listedSpans(pool, tenant, "spec.ipv6.cidrs"))...)
		}
	}
	for _, pool := range in.Objects(schema.GroupKind{Group: "metallb.io", Kind: "IPAddressPool"}) {
		tenant := ""
		for _, namespace := range tree.Texts(pool.Object, "spec", "serviceAllocation", "namespaces") {
			tenant = cmp.Or(tenant, byNamespace[namespace])
		}
		spans = append(spans, listedSpans(pool, tenant, "spec.addresses")...)
	}
	return slices.DeleteFunc(spans, func(s poolSpan) bool { return !s.IsValid() })
}

// listedSpans reads a list of prefixes and of runs written "first-last". One that cannot be read is not valid.
func listedSpans(pool corbel.Object, tenant string, list corbel.Path) (spans []poolSpan) {
	for i, text := range tree.Texts(pool.Object, tree.Split(list)...) {
		run, _ := netipx.ParseIPRange(strings.ReplaceAll(text, " ", ""))
		if prefix, err := netip.ParsePrefix(text); err == nil {
			run = netipx.RangeOfPrefix(prefix)
		}
		spans = append(spans, poolSpan{IPRange: run, pool: pool.Ref().String(), tenant: tenant, at: rule.At(pool, corbel.Path(fmt.Sprintf("%s[%d]", list, i)))})
	}
	return spans
}

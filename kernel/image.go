package kernel

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/sysctl"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// talos stands for an operating system here, though a cluster states it as its distribution.
const talos = corbel.NodeOS(corbel.Talos)

// An image is a delivery that only one operating system reads.
type image interface{ nodeOS() corbel.NodeOS }

func (p *plan) os() corbel.NodeOS {
	if p.facts.Distribution == corbel.Talos {
		return talos
	}
	return p.pool.OS
}

// takeImage learns the operating system from a delivery, if the cluster does not state it.
func (p *plan) takeImage() {
	for _, via := range p.tuning.deliveries() {
		switch image, ok := via.(image); {
		case !ok || p.os() != "":
		case image.nodeOS() == talos:
			p.facts.Distribution = cmp.Or(p.facts.Distribution, corbel.Talos)
		default:
			p.pool.OS = image.nodeOS()
		}
	}
	for i, via := range p.tuning.Via {
		if at := field.NewPath("Via").Index(i); valid.IsNil(via) {
			p.errs.Required(at, "remove the nil delivery")
		} else if !reads(p.os(), via) {
			p.errs.Invalid(at, fmt.Sprintf("%T", via), "the nodes run %s, which cannot read that; choose its own delivery", cmp.Or(string(p.os()), string(p.facts.Distribution)))
		}
	}
}

func reads(os corbel.NodeOS, via Delivery) bool {
	if image, ok := via.(image); ok {
		return image.nodeOS() == "" || image.nodeOS() == os
	}
	return is[DaemonSet](via) || is[KubeProxyConfigMap](via) || os != corbel.Bottlerocket && os != talos // Neither takes files.
}

// raisedBy has the limits that an image raises beyond what a profile may ask for.
var raisedBy = map[corbel.NodeOS]map[string]int64{
	corbel.AL2023:       {"vm.max_map_count": 524288},
	corbel.Bottlerocket: {"vm.max_map_count": 524288, sysctl.Conntrack: 1048576, sysctl.NeighbourLimit + "2": 15360},
}

func (p *plan) keepImagesLimits() {
	for i := range p.settings {
		s := &p.settings[i]
		if limit := raisedBy[p.os()][s.Name]; s.Place == NodeSysctl && s.profile != "" && limit > 0 && sysctl.Number(s.Value) < limit {
			s.leaveOut(fmt.Sprintf("%s has %d already", p.os(), limit))
		}
	}
}

// reservedBy has the ports that an image reserves. A new list replaces them.
var reservedBy = map[corbel.NodeOS]string{
	corbel.AL2023: "2703,9808,9809,10249,10250,10256,61678,61679",
	talos:         "50000,50001",
}

func (p *plan) reservePorts() {
	var ports []string
	for _, listening := range []string{sysctl.SystemPorts, sysctl.NodePorts} {
		if sysctl.Exposes(p.value(NodeSysctl, sysctl.PortRange), "", listening) {
			ports = append(ports, listening)
		}
	}
	if len(ports) == 0 {
		return
	}
	os := p.os()
	if p.facts.Distribution == corbel.EKS {
		os = cmp.Or(os, corbel.AL2023)
	}
	if own := reservedBy[os]; own != "" {
		ports = append(ports, own)
	}
	p.set(NodeSysctl, sysctl.ReservedPorts, sysctl.Of(sysctl.ReservedPorts).Printed(strings.Join(ports, ",")),
		"the source ports now overlap those on which NodePort Services and the node's own programs listen")
}

// fitAL2023 mends what its own settings would make of the tuning's.
func (p *plan) fitAL2023() {
	if p.pool.OS != corbel.AL2023 {
		return
	}
	if p.value(Kubelet, reservedCores) != "" {
		for _, name := range []string{"kubeReservedCgroup", "systemReservedCgroup"} {
			p.set(Kubelet, name, "", "AL2023 sets it, and the kubelet refuses it beside reservedSystemCPUs")
		}
	}
	if pods := sysctl.Number(p.value(Kubelet, "maxPods")); pods > 0 {
		p.set(Kubelet, "kubeReserved.memory", fmt.Sprintf("%dMi", nodemath.EKSReservedMemory(pods)),
			"AL2023 reserves 11 MiB for each pod and 255 more, and would go by its own limit on pods")
	}
}

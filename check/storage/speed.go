package storage

import (
	"fmt"

	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/volume"
)

var gp2Burst = rule.Rule{
	ID:       "storage/gp2-burst",
	Severity: rule.Warning,
	Doc: `A gp2 volume under 1000 GiB runs on credits.

It does 3000 IOPS until they are gone, and then 3 for each GiB. A short benchmark never sees that. gp3 does 3000 all day, for a fifth less.`,
	Run: func(p *rule.Pass) {
		for _, c := range model.Of(p.Input).Claims {
			d, ok := c.Disk()
			if lasts, _ := d.Burst(); ok && d.GiB > 0 && lasts > 0 {
				p.Report(rule.Finding{
					At:      c.At("spec.resources.requests.storage"),
					Message: fmt.Sprintf("a gp2 volume of %d GiB falls from %d to %d IOPS after %.0f minutes of load", d.GiB, d.Peak().IOPS, d.Sustained().IOPS, lasts.Minutes()),
					Why:     "its latency then rises as many times over, and it costs more than gp3",
					Fix:     "use gp3; a VolumeAttributesClass changes a volume that is in use",
					Related: []rule.Related{d.TypeIs.At.Note("the type")},
				})
			}
		}
	},
}

// A load is the EBS volumes of one pod.
type load struct {
	volume.Rate
	// iopsAt and mibpsAt are where more than gp3's baseline is paid for.
	iopsAt, mibpsAt *rule.Location
	at              rule.Location
}

var instanceCeiling = rule.Rule{
	ID:       "storage/instance-ceiling",
	Severity: rule.Warning,
	Doc: `A pod pays for more EBS speed than its instance can sustain.

All the volumes of a node share its ceiling. A small instance exceeds it for half an hour a day, which hides the fault from a benchmark. The pod is judged by the largest instance that it may run on.`,
	Run: func(p *rule.Pass) {
		loads := loadsOf(model.Of(p.Input))
		for _, w := range workload.All(p.Input) {
			l := loads[w]
			if l == nil || l.iopsAt == nil && l.mibpsAt == nil {
				continue
			}
			ceiling, instance, found := largest(p, w)
			finding := rule.Finding{At: l.at, Why: "the rest is paid for, and is there only while the instance bursts", Fix: "use a larger instance, or provision less"}
			switch {
			case !found:
			case l.iopsAt != nil && l.IOPS > ceiling.IOPS:
				finding.Message = fmt.Sprintf("the pod's volumes have %d IOPS, and %s sustains %d", l.IOPS, instance.Message, ceiling.IOPS)
				finding.Related = []rule.Related{l.iopsAt.Note("the IOPS"), instance}
				p.Report(finding)
			case l.mibpsAt != nil && l.MiBps > ceiling.MiBps:
				finding.Message = fmt.Sprintf("the pod's volumes have %.0f MiB/s, and %s sustains %.0f", l.MiBps, instance.Message, ceiling.MiBps)
				finding.Related = []rule.Related{l.mibpsAt.Note("the throughput"), instance}
				p.Report(finding)
			}
		}
	},
}

func loadsOf(m *model.Model) map[*workload.Workload]*load {
	loads := map[*workload.Workload]*load{}
	for _, c := range m.Claims {
		d, ok := c.Disk()
		for i, use := range c.Uses {
			if !ok || i > 0 && c.Uses[i-1].Workload == use.Workload {
				continue
			}
			if loads[use.Workload] == nil {
				loads[use.Workload] = &load{at: use.At}
			}
			l, rate := loads[use.Workload], d.Sustained()
			l.IOPS, l.MiBps = l.IOPS+rate.IOPS, l.MiBps+rate.MiBps
			if d.IOPSFrom().Set && rate.IOPS > volume.BaseIOPS {
				l.iopsAt = new(d.IOPSFrom().At)
			}
			if d.MiBps > volume.BaseMiBps {
				l.mibpsAt = &d.MiBpsIs.At
			}
		}
	}
	return loads
}

// largest returns the highest ceiling of the instances that a workload may run on.
func largest(p *rule.Pass, w *workload.Workload) (ceiling volume.Rate, instance rule.Related, found bool) {
	const label, lacksTypes = "node.kubernetes.io/instance-type", "the nodes' instance types (Node objects, or NodePool.InstanceTypes)"
	var types []rule.Related
	if chosen := w.Pod.Spec.NodeSelector[label]; chosen != "" {
		types = append(types, model.PodPlace(w).At("nodeSelector["+label+"]").Note(chosen))
	} else {
		for _, m := range model.Candidates(p.Input, &w.Pod.Spec) {
			if len(m.InstanceTypes) == 0 {
				p.Lacks(lacksTypes)
				return ceiling, instance, false
			}
			for _, name := range m.InstanceTypes {
				types = append(types, m.InstanceTypesAt.Note(name))
			}
		}
	}
	if len(types) == 0 {
		p.Lacks(lacksTypes)
	}
	for _, candidate := range types {
		rate, known := volume.Ceiling(candidate.Message)
		if !known {
			p.Lacks("the EBS ceiling of " + candidate.Message + ", which corbel does not know")
			return ceiling, instance, false
		}
		if rate.IOPS > ceiling.IOPS {
			instance = candidate
		}
		ceiling = volume.Rate{IOPS: max(ceiling.IOPS, rate.IOPS), MiBps: max(ceiling.MiBps, rate.MiBps)}
	}
	return ceiling, instance, len(types) > 0
}

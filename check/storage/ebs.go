package storage

import (
	"fmt"
	"strings"

	"github.com/corbel-sdk/corbel/check/rule"
	model "github.com/corbel-sdk/corbel/internal/model/storage"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// eachDisk judges what each class and each attributes class says by itself, and then what a claim
// adds. The judge returns nil for a sound disk. A fault of the class is not repeated for its claims.
func eachDisk(p *rule.Pass, judge func(d model.Disk, whole bool) *rule.Finding) {
	m, faulty := model.Of(p.Input), map[rule.Location]bool{}
	report := func(f *rule.Finding) {
		if f != nil {
			faulty[f.At] = true
			p.Report(*f)
		}
	}
	for _, class := range m.Classes {
		// A claim's attributes may supply what the class lacks.
		if d, ok := model.DiskOf(class, nil, 0); ok && !all(class.Claims, func(c *model.Claim) bool { return c.Spec.VolumeAttributesClassName != nil }) {
			report(judge(d, true))
		}
	}
	for _, a := range m.Attributes {
		if d, ok := a.Disk(); ok {
			report(judge(d, false))
		}
	}
	for _, c := range m.Claims {
		if d, ok := c.Disk(); ok && d.GiB > 0 {
			if f := judge(d, true); f != nil && !faulty[f.At] {
				f.At, f.Related = c.At("spec.resources.requests.storage"), []rule.Related{f.At.Note("the setting that it does not fit")}
				p.Report(*f)
			}
		}
	}
}

var ebsLimits = rule.Rule{
	ID:       "storage/ebs-limits",
	Severity: rule.Error,
	Doc: `An EBS volume's size, IOPS or throughput is outside what its type allows.

gp3 gives at most 1 MiB/s for every 4 IOPS. io1 and io2 need IOPS. The limits are those since September 2025, outside Outposts.`,
	Run: func(p *rule.Pass) {
		eachDisk(p, func(d model.Disk, whole bool) *rule.Finding {
			fault := func(at rule.Location, fix, message string, args ...any) *rule.Finding {
				return &rule.Finding{At: at, Message: fmt.Sprintf(message, args...), Why: "EBS refuses it, so the volume is not made or not changed", Fix: fix}
			}
			limits, speed := volume.EBSLimits[d.Type], d.Disk
			if !d.IOPSIs.Set && (!whole || d.PerGiBIs.Set && d.GiB == 0) {
				speed.IOPS = limits.MaxIOPS // They are not known here.
			}
			switch {
			case d.IOPSIs.Set && d.PerGiBIs.Set:
				return fault(d.PerGiBIs.At, "remove one", "both iops and iopsPerGB are set")
			case whole && d.NeedsIOPS() && !d.IOPSFrom().Set:
				return fault(d.TypeIs.At, "set iops or iopsPerGB", "%s needs IOPS, and none are set", d.Type)
			case d.SizeFault() != "":
				return fault(d.TypeIs.At, "change the size, or use another type", "%d GiB is out of range: %s", d.GiB, d.SizeFault())
			case whole && d.IOPS > 0 && d.IOPS < limits.MinIOPS:
				return fault(d.IOPSFrom().At, `ask for more, or set allowAutoIOPSPerGBIncrease to "true"`, "%d IOPS is below the %d that %s starts at", d.IOPS, limits.MinIOPS, d.Type)
			case speed.ThroughputFault() != "":
				return fault(d.MiBpsIs.At, "change the throughput, or raise the IOPS and the size that allows them", "the throughput is out of range: %s", speed.ThroughputFault())
			}
			return nil
		})
	},
}

var ebsIOPSCapped = rule.Rule{
	ID:       "storage/ebs-iops-capped",
	Severity: rule.Warning,
	Doc: `An EBS volume asks for more IOPS than its type or its size allows.

The driver makes it with the most that is allowed, and says nothing.`,
	Run: func(p *rule.Pass) {
		eachDisk(p, func(d model.Disk, _ bool) *rule.Finding {
			limits := volume.EBSLimits[d.Type]
			if limits.MaxIOPS == 0 || d.IOPS <= d.MaxIOPS() {
				return nil
			}
			f := &rule.Finding{
				At: d.IOPSFrom().At, Message: fmt.Sprintf("%d IOPS is above the %d that %s allows", d.IOPS, d.MaxIOPS(), d.Type),
				Why: "the driver lowers it without a word", Fix: "ask for fewer, or use a faster type",
			}
			if d.MaxIOPS() < limits.MaxIOPS {
				f.Message += fmt.Sprintf(" at %d GiB", d.GiB)
			}
			if d.IOPS <= limits.MaxIOPS && d.IOPSIs.Set {
				f.Fix = fmt.Sprintf("ask for at least %dGi", (d.IOPS+limits.IOPSPerGiB-1)/limits.IOPSPerGiB)
			}
			return f
		})
	},
}

var gp3ParamsWithoutType = rule.Rule{
	ID:       "storage/gp3-params-without-type",
	Severity: rule.Warning,
	Doc: `IOPS or throughput is set for a type of EBS volume that does not take it.

Only gp3 takes throughput, and only gp3, io1 and io2 take IOPS. A CSI class with no type is gp3. An attributes class with none keeps the volume's type, so it is judged by the claims that name it.`,
	Run: func(p *rule.Pass) {
		eachDisk(p, func(d model.Disk, _ bool) *rule.Finding {
			f := &rule.Finding{Why: "EBS refuses the setting", Fix: "set type to gp3"}
			switch limits := volume.EBSLimits[d.Type]; {
			case d.MiBpsIs.Set && limits.MaxMiBps == 0:
				f.At, f.Message = d.MiBpsIs.At, "throughput is set, and "+d.Type+" takes none"
			case d.IOPSIs.Set && limits.MaxIOPS == 0:
				f.At, f.Message = d.IOPSIs.At, "iops is set, and "+d.Type+" takes none"
			default:
				return nil
			}
			return f
		})
		for _, class := range model.Of(p.Input).Classes {
			for _, key := range []string{"iops", "throughput"} {
				if set := class.Get(key); set.Set && class.Provisioner == volume.InTreeEBS && !class.Get("type").Set {
					p.Report(rule.Finding{
						At: set.At, Message: fmt.Sprintf("%s is set with no type, in a class of %s", key, volume.InTreeEBS),
						Why: "that provisioner is documented to make gp2, which takes no " + key, Fix: "set type to gp3, and provisioner to " + volume.EBS,
					})
					break
				}
			}
		}
	},
}

var unencrypted = rule.Rule{
	ID:       "storage/unencrypted",
	Severity: rule.Warning,
	Doc: `An EBS class does not ask for encryption.

If the account encrypts every volume by default, which cannot be seen from here, silence this with that as the reason.`,
	Run: func(p *rule.Pass) {
		for _, class := range model.Of(p.Input).Classes {
			encrypted := class.Get("encrypted")
			unused := class.Provisioner == volume.InTreeEBS && len(class.Claims) == 0 // Every EKS cluster has such a class.
			if volume.IsEBS(class.Provisioner) && !unused && encrypted.Known() && !strings.EqualFold(encrypted.Text, "true") && !class.Get("kmsKeyId").Set {
				p.Report(rule.Finding{
					At: encrypted.At, Message: fmt.Sprintf("class %s does not encrypt its volumes", class.Name),
					Why: "unless the account encrypts by default, they and their snapshots are stored in the clear",
					Fix: `set the parameter encrypted to "true" in a new class; the volumes that exist stay as they are`,
				})
			}
		}
	},
}

package ebs

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/driver"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// A Type is a kind of EBS volume.
type Type string

// The types.
const (
	// GP3 is an SSD whose IOPS and throughput are bought apart from its size.
	GP3 Type = "gp3"
	// GP2 is an SSD whose speed goes by its size. Under 1000 GiB it runs on credits.
	GP2 Type = "gp2"
	// IO2 is the fastest and most durable SSD, and the only type that several nodes can attach.
	IO2 Type = "io2"
	// IO1 is what IO2 replaces.
	IO1 Type = "io1"
	// ST1 is a hard disk for long reads and writes.
	ST1 Type = "st1"
	// SC1 is a slower and cheaper hard disk.
	SC1 Type = "sc1"
)

// types are in order of preference, which settles a tie in price.
var types = []Type{GP3, IO2, GP2, IO1, ST1, SC1}

// A Disk is the make of one volume. Its fields are those of a [Class], with the size of a claim.
type Disk struct {
	// Type is empty for GP3.
	Type Type
	// Size is rounded up to whole GiB.
	Size resource.Quantity
	// IOPS and MiBps are what is provisioned, where the type allows it.
	IOPS, MiBps int
}

func (d Disk) facts() volume.Disk {
	return volume.Disk{Type: string(cmp.Or(d.Type, GP3)), GiB: volume.GiB(d.Size), IOPS: d.IOPS, MiBps: d.MiBps}
}

func diskOf(d volume.Disk) Disk {
	return Disk{Type: Type(d.Type), Size: *resource.NewQuantity(int64(d.GiB)<<30, resource.BinarySI), IOPS: d.IOPS, MiBps: d.MiBps}
}

// Validate reports why EBS would not make the disk as it is written.
func (d Disk) Validate() error {
	var errs valid.Errors
	disk := d.facts()
	if disk.GiB <= 0 {
		errs.Required(field.NewPath("Size"), `give a size, such as resource.MustParse("100Gi")`)
		disk.GiB = 0
	}
	checkDisk(&errs, disk)
	return errs.Err()
}

// Sustained is what the disk does for as long as you like.
func (d Disk) Sustained() Speed { return Speed(d.facts().Sustained()) }

// Peak is what the disk does while it has credits. Only GP2, ST1 and SC1 have any.
func (d Disk) Peak() Speed { return Speed(d.facts().Peak()) }

// Burst returns how long a GP2 disk keeps up its peak IOPS, and how long it must then
// rest to do so again. Both are zero for another type, and from 1000 GiB.
func (d Disk) Burst() (lasts, refills time.Duration) { return d.facts().Burst() }

// DrainedIOPS is the mean IOPS of each run, for a disk that runs and rests in turn and has used up its credits.
func (d Disk) DrainedIOPS(run, rest time.Duration) int {
	baseline := d.Sustained().IOPS
	if d.Type != GP2 || run <= 0 || rest <= 0 {
		return baseline
	}
	return int(min(float64(baseline)*(1+float64(rest)/float64(run)), float64(d.Peak().IOPS)))
}

// AsGP3 returns the GP3 disk that sustains this one's peak, or comes as near as GP3 can.
func (d Disk) AsGP3() Disk {
	peak, limits := d.Peak(), volume.EBSLimits[string(GP3)]
	return diskOf(smallest(GP3, d.facts().GiB, Speed{IOPS: min(peak.IOPS, limits.MaxIOPS), MiBps: min(peak.MiBps, float64(limits.MaxMiBps))}))
}

func withBaseline(d volume.Disk) volume.Disk {
	if d.Type == string(GP3) {
		d.IOPS, d.MiBps = cmp.Or(d.IOPS, volume.BaseIOPS), cmp.Or(d.MiBps, volume.BaseMiBps)
	}
	return d
}

func parametersOf(d volume.Disk) driver.Parameters {
	p := driver.Parameters{"type": d.Type}
	p.Number("iops", d.IOPS)
	p.Number("throughput", d.MiBps)
	return p
}

func checkDisk(errs *valid.Errors, d volume.Disk) {
	valid.OneOf(errs, field.NewPath("Type"), Type(d.Type), types...)
	limits, known := volume.EBSLimits[d.Type]
	if !known {
		return
	}
	if fault := d.SizeFault(); fault != "" {
		errs.Invalid(field.NewPath("Size"), d.GiB, "%s", fault)
	}
	switch at := field.NewPath("IOPS"); {
	case d.IOPS == 0 && d.NeedsIOPS():
		errs.Required(at, d.Type+" has only the IOPS that you ask for")
	case d.IOPS == 0:
	case limits.MaxIOPS == 0:
		errs.Invalid(at, d.IOPS, "%s takes no IOPS; use GP3, IO1 or IO2", d.Type)
	case d.IOPS < limits.MinIOPS || d.IOPS > limits.MaxIOPS:
		errs.Invalid(at, d.IOPS, "%s allows %d to %d", d.Type, limits.MinIOPS, limits.MaxIOPS)
	case d.IOPS > d.MaxIOPS():
		errs.Invalid(at, d.IOPS, "%s allows %d at %d GiB; make it larger", d.Type, d.MaxIOPS(), d.GiB)
	}
	switch at, fault := field.NewPath("MiBps"), d.ThroughputFault(); {
	case d.MiBps != 0 && limits.MaxMiBps == 0:
		errs.Invalid(at, d.MiBps, "%s takes no throughput; use GP3", d.Type)
	case fault != "":
		errs.Invalid(at, d.MiBps, "%s", fault)
	}
}

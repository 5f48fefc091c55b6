package ebs

import (
	"fmt"
	"math"
	"sort"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// A Demand is what a workload needs of one volume, all day long. No burst counts towards it.
type Demand struct {
	// Size is required.
	Size resource.Quantity
	// IOPS and MiBps are the least that will do. Zero means any.
	IOPS, MiBps int
	// Sequential says that the workload reads and writes in long runs, so that a hard disk will do.
	Sequential bool
	// Ceiling is the instance's, from [Ceiling]. A zero field means no limit.
	Ceiling Speed
	// Beside is what the instance's other volumes use of its ceiling.
	Beside Speed
}

// Cheapest returns the disk that sustains a demand for the least money, among the types that have a
// rate. It may be larger than was asked, where size buys speed. It fails if the instance could not keep up.
func (p Prices) Cheapest(d Demand) (Disk, Cost, error) {
	var errs valid.Errors
	p.check(&errs)
	d.check(&errs)
	if err := errs.Err(); err != nil {
		return Disk{}, Cost{}, err
	}
	var best volume.Disk
	size, speed := volume.GiB(d.Size), Speed{IOPS: d.IOPS, MiBps: float64(d.MiBps)}
	for _, kind := range types {
		if _, priced := p.Rates[kind]; !priced || (kind == ST1 || kind == SC1) && !d.Sequential {
			continue
		}
		disk := smallest(kind, size, speed)
		if disk.SizeFault() != "" || !Speed(disk.Sustained()).covers(speed) {
			continue
		}
		const halfCent = 0.005 // Less than that is a tie.
		if best.Type == "" || p.cost(disk).Monthly < p.cost(best).Monthly-halfCent {
			best = disk
		}
	}
	if best.Type == "" {
		return Disk{}, Cost{}, fmt.Errorf("no type that has a rate in %s sustains %s at %d GiB; add rates, or stripe across several volumes", p.Region, speed, size)
	}
	return diskOf(best), p.cost(best), nil
}

func (d Demand) check(errs *valid.Errors) {
	if d.Size.Sign() <= 0 {
		errs.Required(field.NewPath("Size"), `give a size, such as resource.MustParse("100Gi")`)
	}
	errs.NotNegative(field.NewPath("IOPS"), d.IOPS)
	errs.NotNegative(field.NewPath("MiBps"), d.MiBps)
	if !d.Ceiling.covers(Speed{}) {
		errs.Invalid(field.NewPath("Ceiling"), d.Ceiling.String(), "must not be negative")
	}
	if !d.Beside.covers(Speed{}) {
		errs.Invalid(field.NewPath("Beside"), d.Beside.String(), "must not be negative")
	}
	const fix = "; no volume can help, so choose a larger instance"
	if left := max(d.Ceiling.IOPS-d.Beside.IOPS, 0); d.Ceiling.IOPS > 0 && d.IOPS > left {
		errs.Invalid(field.NewPath("IOPS"), d.IOPS, "the instance has %d to spare"+fix, left)
	}
	if left := max(d.Ceiling.MiBps-d.Beside.MiBps, 0); d.Ceiling.MiBps > 0 && float64(d.MiBps) > left {
		errs.Invalid(field.NewPath("MiBps"), d.MiBps, "the instance has %.1f to spare"+fix, left)
	}
}

// smallest returns the least disk of a type that sustains a speed or, if none does, one that falls short.
func smallest(kind Type, gib int, speed Speed) volume.Disk {
	limits := volume.EBSLimits[string(kind)]
	disk := volume.Disk{Type: string(kind)}
	if limits.MaxMiBps > 0 {
		disk.MiBps = max(int(math.Ceil(min(speed.MiBps, float64(limits.MaxMiBps)))), limits.MinMiBps)
	}
	// No disk gets slower with more IOPS or more GiB, so each is found by halving.
	serves := func() bool { return Speed(disk.Sustained()).covers(speed) && disk.ThroughputFault() == "" }
	if limits.MaxIOPS > 0 {
		disk.IOPS = least(limits.MinIOPS, limits.MaxIOPS, func(iops int) bool { disk.IOPS = iops; return serves() })
	}
	disk.GiB = least(max(gib, limits.MinGiB), limits.MaxGiB, func(gib int) bool { disk.GiB = gib; return serves() && disk.IOPS <= disk.MaxIOPS() })
	return disk
}

// least returns the first number from low that will do. Failing that it returns the higher of low and high.
func least(low, high int, enough func(int) bool) int {
	return low + sort.Search(max(high-low, 0), func(i int) bool { return enough(low + i) })
}

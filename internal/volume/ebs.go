package volume

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// GiB returns a size in the whole GiB that a driver rounds it up to.
func GiB(size resource.Quantity) int {
	const gib, most = 1 << 30, 1 << 60
	if size.CmpInt64(most) > 0 { // Value would overflow.
		return most / gib
	}
	return int((size.Value() + gib - 1) / gib)
}

// Limits are those of one type of EBS volume. A zero MaxIOPS or MaxMiBps means that it cannot be set.
type Limits struct {
	MinGiB, MaxGiB               int
	MinIOPS, MaxIOPS, IOPSPerGiB int
	MinMiBps, MaxMiBps           int
}

// What every gp3 volume has at no charge, and the IOPS that it needs for each MiB/s.
const (
	BaseIOPS     = 3000
	BaseMiBps    = 125
	IOPSPerMiBps = 4
)

// EBSLimits has each type's limits, as they are since September 2025 and outside Outposts.
var EBSLimits = map[string]Limits{
	"gp3":      {MinGiB: 1, MaxGiB: 65536, MinIOPS: BaseIOPS, MaxIOPS: 80000, IOPSPerGiB: 500, MinMiBps: BaseMiBps, MaxMiBps: 2000},
	"gp2":      {MinGiB: 1, MaxGiB: 16384},
	"io1":      {MinGiB: 4, MaxGiB: 16384, MinIOPS: 100, MaxIOPS: 64000, IOPSPerGiB: 50},
	"io2":      {MinGiB: 4, MaxGiB: 65536, MinIOPS: 100, MaxIOPS: 256000, IOPSPerGiB: 1000},
	"st1":      {MinGiB: 125, MaxGiB: 16384},
	"sc1":      {MinGiB: 125, MaxGiB: 16384},
	"standard": {MinGiB: 1, MaxGiB: 1024},
}

// A Disk is an EBS volume. A zero GiB is unknown, and a zero IOPS or MiBps is not set.
type Disk struct {
	Type             string
	GiB, IOPS, MiBps int
}

// A Rate is how fast a volume or an instance goes.
type Rate struct {
	IOPS  int
	MiBps float64
}

// NeedsIOPS reports whether the type has no IOPS unless they are asked for.
func (d Disk) NeedsIOPS() bool { return d.Type == "io1" || d.Type == "io2" }

// MaxIOPS is the most that can be provisioned at the disk's size.
func (d Disk) MaxIOPS() int {
	l := EBSLimits[d.Type]
	if d.GiB == 0 {
		return l.MaxIOPS
	}
	return min(max(l.IOPSPerGiB*d.GiB, l.MinIOPS), l.MaxIOPS)
}

// MaxMiBps is the most that can be provisioned at the disk's IOPS.
func (d Disk) MaxMiBps() int {
	return min(d.provisioned()/IOPSPerMiBps, EBSLimits[d.Type].MaxMiBps)
}

// provisioned is the IOPS that the driver asks for: it caps too many.
func (d Disk) provisioned() int {
	if d.Type == "gp3" {
		return min(max(d.IOPS, BaseIOPS), d.MaxIOPS())
	}
	return min(d.IOPS, d.MaxIOPS())
}

// SizeFault says why EBS refuses the disk's size, or returns "".
func (d Disk) SizeFault() string {
	if l, known := EBSLimits[d.Type]; known && d.GiB != 0 && (d.GiB < l.MinGiB || d.GiB > l.MaxGiB) {
		return fmt.Sprintf("%s volumes have %d to %d GiB", d.Type, l.MinGiB, l.MaxGiB)
	}
	return ""
}

// ThroughputFault says why EBS refuses a gp3 disk's throughput, or returns "".
func (d Disk) ThroughputFault() string {
	switch l := EBSLimits[d.Type]; {
	case d.MiBps == 0 || l.MaxMiBps == 0:
	case d.MiBps < l.MinMiBps || d.MiBps > l.MaxMiBps:
		return fmt.Sprintf("%s volumes have %d to %d MiB/s", d.Type, l.MinMiBps, l.MaxMiBps)
	case d.MiBps > d.MaxMiBps():
		return fmt.Sprintf("%d MiB/s needs %d IOPS, and the volume has %d", d.MiBps, d.MiBps*IOPSPerMiBps, d.provisioned())
	}
	return ""
}

// Sustained is what the disk does with no credits. An I/O is up to 256 KiB on an SSD, and 1 MiB on a hard disk.
func (d Disk) Sustained() Rate {
	iops := d.provisioned()
	switch d.Type {
	case "gp3":
		return Rate{iops, float64(max(d.MiBps, BaseMiBps))}
	case "gp2":
		iops = min(max(3*d.GiB, 100), 16000)
		return Rate{iops, min(float64(iops)/IOPSPerMiBps, d.gp2MiBps())}
	case "io1": // Above 32,000 IOPS, an I/O is 16 KiB.
		return Rate{iops, max(min(float64(iops)/IOPSPerMiBps, 500), float64(iops)/64)}
	case "io2":
		return Rate{iops, min(float64(iops)/IOPSPerMiBps, 4000)}
	case "st1":
		return d.hardDisk(40, 500)
	case "sc1":
		return d.hardDisk(12, 192)
	}
	return Rate{}
}

// Peak is what the disk does while it has credits.
func (d Disk) Peak() Rate {
	switch d.Type {
	case "gp2":
		return Rate{max(d.Sustained().IOPS, BaseIOPS), d.gp2MiBps()}
	case "st1":
		return d.hardDisk(250, 500)
	case "sc1":
		return d.hardDisk(80, 250)
	}
	return d.Sustained()
}

func (d Disk) gp2MiBps() float64 {
	if d.GiB <= 170 {
		return 128
	}
	return 250
}

func (d Disk) hardDisk(perTiB, most float64) Rate {
	speed := min(perTiB*float64(d.GiB)/1024, most)
	return Rate{int(speed), speed}
}

// Burst returns how long a gp2 disk's credits last at its peak, and how long they take
// to come back at rest. Both are zero for a disk whose IOPS never fall.
func (d Disk) Burst() (lasts, refills time.Duration) {
	const credits = 5_400_000
	baseline := d.Sustained().IOPS
	if d.Type != "gp2" || baseline >= BaseIOPS {
		return 0, 0
	}
	return time.Duration(credits/(BaseIOPS-baseline)) * time.Second, time.Duration(credits/baseline) * time.Second
}

package ebs

import (
	"fmt"
	"time"

	"github.com/corbel-sdk/corbel/internal/volume"
)

// A Speed is how fast a volume goes, or all the volumes of an instance.
type Speed struct {
	// IOPS counts small reads and writes.
	IOPS int
	// MiBps is the throughput of large ones.
	MiBps float64
}

// String returns a form such as "6000 IOPS and 137.1 MiB/s".
func (s Speed) String() string { return fmt.Sprintf("%d IOPS and %.1f MiB/s", s.IOPS, s.MiBps) }

// Latency is how long a request takes when this many are always queued.
func (s Speed) Latency(depth int) time.Duration {
	if s.IOPS <= 0 {
		return 0
	}
	return time.Duration(depth) * time.Second / time.Duration(s.IOPS)
}

// Ceiling returns what an instance type, such as "m5.xlarge", sustains to EBS. Small instances
// go faster for half an hour a day. For a type that is not known, write the Speed yourself.
func Ceiling(instanceType string) (ceiling Speed, known bool) {
	rate, known := volume.Ceiling(instanceType)
	return Speed(rate), known
}

// Together is what the disks of one instance sustain under its ceiling. Count its root volume too.
func Together(ceiling Speed, disks ...Disk) Speed {
	var sum Speed
	for _, disk := range disks {
		each := disk.Sustained()
		sum.IOPS, sum.MiBps = sum.IOPS+each.IOPS, sum.MiBps+each.MiBps
	}
	return Speed{IOPS: min(sum.IOPS, ceiling.IOPS), MiBps: min(sum.MiBps, ceiling.MiBps)}
}

func (s Speed) covers(other Speed) bool { return s.IOPS >= other.IOPS && s.MiBps >= other.MiBps }

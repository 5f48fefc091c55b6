// Package nodemath has the arithmetic of a node that the blocks and the checker share.
package nodemath

import (
	"regexp"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/version"
)

// kube-proxy's defaults, and its bound on the first from 1.36.
const (
	DefaultPerCore = 32768
	DefaultFloor   = 131072
	ConntrackCap   = 1 << 20
)

// ConntrackLimit is what kube-proxy writes. Zero means that it writes none.
func ConntrackLimit(perCore, floor, cores int64, kubernetes string) int64 {
	switch scaled := perCore * cores; {
	case perCore <= 0:
		return 0
	case scaled > ConntrackCap && version.AtLeast(kubernetes, "1.36"):
		return ConntrackCap
	default:
		return max(scaled, floor)
	}
}

// LeavesConntrack reports whether a distribution starts kube-proxy with maxPerCore 0.
// k3s and RKE2 then write the limit themselves, by the flags that a user gives for kube-proxy.
func LeavesConntrack(d corbel.Distribution) bool {
	return d == corbel.Kind || d == corbel.K3s || d == corbel.RKE2 || d == corbel.Talos || d == corbel.AKS
}

// KernelConntrack is both the limit and the buckets that Linux 5.15 and later choose. Zero memory is taken for plenty.
func KernelConntrack(memory int64) int64 {
	if memory > 0 && memory <= 4<<30 {
		return 1 << 16
	}
	return 1 << 18
}

// Buckets is the size of the hash table for a limit. It never shrinks.
func Buckets(current, limit int64) int64 { return max(current, limit/4) }

// ConntrackMemory is about what a full table takes, in bytes.
func ConntrackMemory(entries, buckets int64) int64 { return 320*entries + 8*buckets }

// InFlight is the bytes that fill a path: its bandwidth-delay product.
func InFlight(bitsPerSecond int64, roundTrip time.Duration) float64 {
	return float64(bitsPerSecond) / 8 * roundTrip.Seconds()
}

// ConnectionRate is how many connections a second some source ports allow to one
// destination, as each then rests for a minute.
func ConnectionRate(ports int64) int64 { return ports / 60 }

// EKSReservedMemory is what Amazon's images keep for the kubelet, in MiB.
func EKSReservedMemory(maxPods int64) int64 { return 11*maxPods + 255 }

// EKSReservedCPU is the same in millicores: 6% of the first core, 1% of the second,
// 0.5% of the next two and 0.25% of the rest.
func EKSReservedCPU(cores int64) int64 {
	within := func(after, through int64) int64 { return max(0, min(cores, through)-after) }
	return 60*within(0, 1) + 10*within(1, 2) + 5*within(2, 4) + 25*within(4, cores)/10
}

var (
	release    = regexp.MustCompile(`^\d+\.\d+`)
	backported = regexp.MustCompile(`\.el\d`)
)

// Has reports whether a kernel is known to be a release or later.
func Has(kernel, least string) bool {
	return least != "" && version.AtLeast(release.FindString(kernel), least)
}

// Lacks reports whether it is known not to have what came in a release. Red Hat's take features from later ones.
func Lacks(kernel, least string) bool {
	return least != "" && release.MatchString(kernel) && !Has(kernel, least) && !backported.MatchString(kernel)
}

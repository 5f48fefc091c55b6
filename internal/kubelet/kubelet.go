// Package kubelet works out what a kubelet makes of its configuration, which it takes as a map.
package kubelet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/cpuset"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/nodemath"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An Image is what a node boots from. Zero fields are unknown.
type Image struct {
	OS            corbel.NodeOS
	Distribution  corbel.Distribution
	CPUs, MaxPods int
}

// Base returns what the image sets before a user's settings are laid over it, or nil if that is unknown.
func (i Image) Base() tree.Map {
	reserved := tree.Map{"cpu": fmt.Sprintf("%dm", nodemath.EKSReservedCPU(int64(max(i.CPUs, 1))))}
	if i.MaxPods > 0 {
		reserved["memory"] = fmt.Sprintf("%dMi", nodemath.EKSReservedMemory(int64(i.MaxPods)))
	}
	switch {
	case i.Distribution == corbel.Kind:
		return tree.Map{"failSwapOn": false, "evictionHard": tree.Map{"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"}}
	case i.OS == corbel.AL2023:
		return tree.Map{
			"protectKernelDefaults": true, "kubeReserved": reserved, "kubeReservedCgroup": "/runtime", "systemReservedCgroup": "/system",
			"evictionHard": tree.Map{MemorySignal: "100Mi", "nodefs.available": "10%", "nodefs.inodesFree": "5%"},
		}
	case i.OS == corbel.Bottlerocket:
		return tree.Map{"protectKernelDefaults": true, "failSwapOn": false, "kubeReserved": reserved}
	case i.Distribution == corbel.Talos:
		return tree.Map{"protectKernelDefaults": true, "failSwapOn": false, "systemReserved": tree.Map{"cpu": "50m", "memory": "384Mi"}}
	}
	return nil
}

// Effective lays settings over the image's own.
func (i Image) Effective(written tree.Map) tree.Map {
	base := i.Base()
	if i.Distribution == corbel.Talos && written["systemReserved"] != nil {
		delete(base, "systemReserved") // Talos fills in only a table that is empty.
	}
	if pods := tree.As[int64](written, "maxPods"); i.OS == corbel.Bottlerocket && pods > 0 {
		i.MaxPods = int(pods)
		base = i.Base()
	}
	return tree.Overlay(base, written)
}

// MemorySignal is the eviction signal that counts against allocatable memory.
const MemorySignal = "memory.available"

// DefaultSignals have a hard threshold unless a configuration lists any of its own.
var DefaultSignals = []string{MemorySignal, "nodefs.available", "nodefs.inodesFree", "imagefs.available"}

// Amount reads a quantity. One that is absent or malformed is zero.
func Amount(value any) *resource.Quantity {
	amount, _ := parseAmount(value)
	return &amount
}

// Sums with a vast exponent would not end.
var vastExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func parseAmount(value any) (amount resource.Quantity, ok bool) {
	if vastExponent.MatchString(tree.Format(value)) {
		return amount, false
	}
	amount, err := resource.ParseQuantity(tree.Format(value))
	return amount, err == nil
}

// Summable reports whether all that is reserved is spelled out, and not left to a template or to Karpenter's expressions.
func Summable(config tree.Map) bool {
	var amounts []any
	for _, table := range []string{"kubeReserved", "systemReserved"} {
		if _, isText := config[table].(string); isText {
			return false
		}
		amounts = append(amounts, tree.As[any](config, table, "cpu"), tree.As[any](config, table, "memory"))
	}
	for _, reservation := range tree.As[[]any](config, "reservedMemory") {
		amounts = append(amounts, tree.As[any](reservation, "limits", "memory"))
	}
	if threshold, listed := tree.Get(config, "evictionHard", MemorySignal); listed {
		amounts = append(amounts, strings.TrimSuffix(tree.Format(threshold), "%"))
	}
	if list := config["reservedSystemCPUs"]; list != nil && list != "" && Cores(tree.Format(list)) == 0 {
		return false
	}
	return !slices.ContainsFunc(amounts, func(amount any) bool {
		_, ok := parseAmount(amount)
		return amount != nil && !ok
	})
}

func reserved(config tree.Map, name string) *resource.Quantity {
	total := Amount(tree.As[any](config, "kubeReserved", name))
	total.Add(*Amount(tree.As[any](config, "systemReserved", name)))
	return total
}

// ReservedCPU is what pods cannot have, in millicores.
func ReservedCPU(config tree.Map) int64 {
	if cores := Cores(tree.Format(config["reservedSystemCPUs"])); cores > 0 {
		return 1000 * int64(cores)
	}
	return reserved(config, "cpu").MilliValue()
}

// The set of a list with such a number would take long to make.
var vastCore = regexp.MustCompile(`\d{5}`)

// Cores counts those of a list such as "0-1,8". A malformed one has none.
func Cores(list string) int {
	if vastCore.MatchString(list) {
		return 0
	}
	cores, _ := cpuset.Parse(list)
	return cores.Size()
}

// ReservedMemory is what pods cannot have, in bytes. It is unknown if it is a share of a capacity of zero.
func ReservedMemory(config tree.Map, capacity int64) (bytes int64, known bool) {
	threshold, listed := tree.Get(config, "evictionHard", MemorySignal)
	if !listed && (config["evictionHard"] == nil || tree.As[bool](config, "mergeDefaultEvictionSettings")) {
		threshold = "100Mi"
	}
	bytes = reserved(config, "memory").Value()
	percent, isShare := strings.CutSuffix(tree.Format(threshold), "%")
	if !isShare {
		return bytes + Amount(threshold).Value(), true
	}
	share, _ := strconv.ParseFloat(percent, 32)
	if share == 0 || share == 100 { // Either switches the signal off.
		return bytes, true
	}
	return bytes + int64(float64(capacity)*float64(float32(share)/100)), capacity > 0
}

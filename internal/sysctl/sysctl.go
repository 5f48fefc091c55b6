// Package sysctl knows the kernel's settings: their values, their scope, and who else writes them.
package sysctl

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	upstream "k8s.io/component-helpers/node/util/sysctl"

	"github.com/corbel-sdk/corbel/internal/version"
)

// A Scope is what shares one value of a key.
type Scope string

// The scopes. Package kernel describes them.
const (
	Machine   Scope = "machine"
	Host      Scope = "host"
	Inherited Scope = "inherited"
	Pod       Scope = "pod"
)

// A Type is the form of a value.
type Type string

// The types.
const (
	Numbers Type = "numbers"
	Word    Type = "word"
	Ports   Type = "ports"
)

// A Key is one sysctl. One that is not in the catalogue has only a Name.
type Key struct {
	Name  string
	Scope Scope
	Type  Type
	// Count numbers lie from Min to Max, and do not fall if Ascending.
	Count     int
	Min, Max  int64
	Ascending bool
	Default   string
	// Since, Removed and Idle are the kernels in which it came, went, and lost its effect.
	Since, Removed, Idle string
	// Safe is the Kubernetes that first lets any pod set it.
	Safe    string
	Writers []string
}

// Normal spells a name with dots, where sysctl takes slashes too.
func Normal(name string) string { return upstream.NormalizeName(name) }

// Path is that of a key below /proc/sys.
func Path(name string) string {
	return strings.NewReplacer(".", "/", "/", ".").Replace(Normal(name))
}

var perInterface = regexp.MustCompile(`^(net\.ipv[46]\.conf\.)([^.]+)(\.[^.]+)$`)

// Interface returns the interface, "all" or "default" that a key is for, or "".
func Interface(name string) string {
	if parts := perInterface.FindStringSubmatch(Normal(name)); parts != nil {
		return parts[2]
	}
	return ""
}

// Lookup returns what is known of a key.
func Lookup(name string) (key Key, known bool) {
	name = Normal(name)
	key, known = byName()[perInterface.ReplaceAllString(name, "$1*$3")]
	key.Name = name
	return key, known
}

// Of is Lookup for a caller that takes an unknown key as it comes.
func Of(name string) Key {
	key, _ := Lookup(name)
	return key
}

// InNetwork reports whether the kubelet takes a key, or a pattern, to be of a pod's network namespace.
func InNetwork(name string) bool { return namespaceOf(name) == upstream.NetNamespace }

// InIPC is the same for its IPC namespace.
func InIPC(name string) bool { return namespaceOf(name) == upstream.IPCNamespace }

// Namespaced reports whether a kubelet takes it to be of any of a pod's namespaces.
func Namespaced(name string) bool { return namespaceOf(name) != upstream.UnknownNamespace }

func namespaceOf(name string) upstream.Namespace {
	namespace, _, _ := upstream.GetNamespace(name)
	return namespace
}

// Admits reports whether a kubelet's allowedUnsafeSysctls has a key.
func Admits(allowed []string, name string) bool {
	return slices.ContainsFunc(allowed, func(entry string) bool {
		prefix, isPattern := strings.CutSuffix(Normal(entry), "*")
		return prefix == Normal(name) || isPattern && strings.HasPrefix(Normal(name), prefix)
	})
}

// IsSafe reports whether any pod may set the key. An unknown Kubernetes is taken for the latest.
func (k Key) IsSafe(kubernetes string) bool {
	return k.Safe != "" && (version.Minor(kubernetes) == "" || version.AtLeast(kubernetes, k.Safe))
}

// Module returns the module without which a key, or its value, does not exist, or "".
func Module(name, value string) string {
	switch name = Normal(name); {
	case strings.HasPrefix(name, "net.netfilter.nf_conntrack"):
		return "nf_conntrack"
	case strings.HasPrefix(name, "net.bridge."):
		return "br_netfilter"
	case name == Congestion && value == "bbr":
		return "tcp_bbr"
	case name == Qdisc && (value == "fq" || value == "fq_codel"):
		return "sch_" + value
	}
	return ""
}

// Tidy parts a value's words with single spaces, where the kernel prints tabs.
func Tidy(value string) string { return strings.Join(strings.Fields(value), " ") }

// Printed spells a value as the kernel reads it back: numbers in decimal, and ports in
// order with their neighbours joined. One that the key does not take is only tidied.
func (k Key) Printed(value string) string {
	if k.Fault(value) != "" {
		return Tidy(value)
	}
	switch k.Type {
	case Numbers:
		numbers, _ := Parse(value)
		return strings.Trim(fmt.Sprint(numbers), "[]")
	case Ports:
		ranges, _ := PortRanges(value)
		return joinPorts(ranges)
	}
	return Tidy(value)
}

func joinPorts(ranges [][2]int64) string {
	slices.SortFunc(ranges, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	var items []string
	for i := 0; i < len(ranges); {
		first, last := ranges[i][0], ranges[i][1]
		for i++; i < len(ranges) && ranges[i][0] <= last+1; i++ {
			last = max(last, ranges[i][1])
		}
		if first == last {
			items = append(items, strconv.FormatInt(first, 10))
		} else {
			items = append(items, fmt.Sprintf("%d-%d", first, last))
		}
	}
	return strings.Join(items, ",")
}

var word = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Fault says what to write in place of a value that the key does not take, or returns "".
func (k Key) Fault(value string) string {
	switch k.Type {
	case Word:
		if !word.MatchString(strings.TrimSpace(value)) {
			return fmt.Sprintf("write a name, such as %q", k.Default)
		}
	case Ports:
		if _, ok := PortRanges(value); !ok {
			return `write ports and ranges with commas between them, such as "8080,30000-32767"`
		}
	case Numbers:
		numbers, ok := Parse(value)
		if !ok || len(numbers) != k.Count || slices.Min(numbers) < k.Min || slices.Max(numbers) > k.Max {
			return fmt.Sprintf("write %s from %d to %d", []string{"a number", "two numbers", "three numbers"}[k.Count-1], k.Min, k.Max)
		}
		if k.Ascending && !slices.IsSorted(numbers) {
			return "write the numbers from the lowest to the highest"
		}
	}
	return ""
}

// Parse reads a value's numbers.
func Parse(value string) (numbers []int64, ok bool) {
	for field := range strings.FieldsSeq(value) {
		number, err := strconv.ParseInt(field, 0, 64)
		if err != nil || strings.Contains(field, "_") {
			return nil, false
		}
		numbers = append(numbers, number)
	}
	return numbers, len(numbers) > 0
}

// Number reads a value of one number. Any other is 0.
func Number(value string) int64 {
	if numbers, _ := Parse(value); len(numbers) == 1 {
		return numbers[0]
	}
	return 0
}

// PortRanges reads a list such as "80,30000-32767", each as its first and last port.
func PortRanges(value string) (ranges [][2]int64, ok bool) {
	if value = strings.TrimSpace(value); value == "" {
		return nil, true
	}
	for item := range strings.SplitSeq(value, ",") {
		ends, ok := Parse(strings.Replace(item, "-", " ", 1))
		if !ok || len(ends) != 1+strings.Count(item, "-") || !slices.IsSorted(ends) || slices.Max(ends) > 65535 {
			return nil, false
		}
		ranges = append(ranges, [2]int64{ends[0], ends[len(ends)-1]})
	}
	return ranges, true
}

// NodePorts are those of Services, unless the API server is told otherwise.
const NodePorts = "30000-32767"

// SystemPorts are those on which the kubelet, kube-proxy and the control plane listen.
const SystemPorts = "10248-10259"

// Exposes reports whether a range of source ports has one of some listeners' that is not reserved.
func Exposes(portRange, reserved, listening string) bool {
	source, _ := Parse(portRange)
	services, _ := PortRanges(listening)
	kept, _ := PortRanges(reserved)
	if len(source) != 2 || len(services) != 1 {
		return false
	}
	for port := max(source[0], services[0][0]); port <= min(source[1], services[0][1]); port++ {
		if !slices.ContainsFunc(kept, func(r [2]int64) bool { return r[0] <= port && port <= r[1] }) {
			return true
		}
	}
	return false
}

// HostPodsNote is the comment by which a script or a file says that it tunes the node's
// own network namespace on purpose.
const HostPodsNote = "# For pods on the host network."

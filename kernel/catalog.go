package kernel

import (
	"slices"

	"github.com/corbel-sdk/corbel/internal/sysctl"
)

// A Sysctl is what is known of one key.
type Sysctl struct {
	// Name has "*" in place of an interface, in the [Catalog].
	Name  string
	Scope Scope
	Type  ValueType
	// Count is how many Numbers a value has, each from Min to Max.
	Count    int
	Min, Max int64
	// Default is the kernel's, which a distribution may change. It is empty if it goes by the machine.
	Default string
	// Since, Removed and Idle are the kernels in which it came, went, and lost its effect. Each may be empty.
	Since, Removed, Idle string
	// Safe is the Kubernetes from which any pod may set it, or empty.
	Safe string
	// Writers are the programs that may set it too.
	Writers []string
}

// A Scope is what shares one value of a [Sysctl].
type Scope string

const (
	// MachineScope is one value for the node and all its pods.
	MachineScope Scope = "machine"
	// HostScope is one for each network namespace, of which the node's is the one that counts.
	HostScope Scope = "host"
	// InheritedScope is one for each pod, which copies the node's as it starts.
	InheritedScope Scope = "inherited"
	// PodScope is one for each pod, which starts from the kernel's default whatever the node has.
	PodScope Scope = "pod"
)

// A ValueType is the form of a [Sysctl]'s value. A key that is gone or idle has none.
type ValueType string

// The types.
const (
	Numbers ValueType = "numbers"
	Word    ValueType = "word"
	// Ports are a list such as "8080,30000-32767".
	Ports ValueType = "ports"
)

// Lookup finds a key, which may be written with slashes. A [Tuning] also takes those that it lacks.
func Lookup(name string) (key Sysctl, found bool) {
	known, found := sysctl.Lookup(name)
	return describe(known), found
}

// Catalog returns every key that is known, by name.
func Catalog() (keys []Sysctl) {
	for _, key := range sysctl.All() {
		keys = append(keys, describe(key))
	}
	return keys
}

func describe(k sysctl.Key) Sysctl {
	return Sysctl{
		Name: k.Name, Scope: Scope(k.Scope), Type: ValueType(k.Type), Count: k.Count, Min: k.Min, Max: k.Max, Default: k.Default,
		Since: k.Since, Removed: k.Removed, Idle: k.Idle, Safe: k.Safe, Writers: slices.Clone(k.Writers),
	}
}

package node

import (
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// flagsIn reads a command line, in which a value follows "=" or a space.
func flagsIn(args []string) map[string]string {
	flags, waiting := map[string]string{}, ""
	for arg := range strings.FieldsSeq(strings.Join(args, " ")) {
		flag, isFlag := strings.CutPrefix(arg, "--")
		name, value, joined := strings.Cut(flag, "=")
		if !isFlag {
			name, value, joined = waiting, arg, true
		}
		if flags[name], waiting = strings.Trim(value, `"'`), ""; !joined {
			flags[name], waiting = "true", name
		}
	}
	return flags
}

// extraArgs reads the flags of kubeadm or Talos: a table, or a list of names and values.
func extraArgs(args any) map[string]string {
	flags := map[string]string{}
	for name, value := range tree.As[tree.Map](args) {
		flags[name] = tree.Format(value)
	}
	for _, arg := range tree.As[[]any](args) {
		flags[tree.As[string](arg, "name")] = tree.Format(tree.As[any](arg, "value"))
	}
	return flags
}

type flagged struct {
	field string
	read  func(string) any
}

func asText(value string) any { return value }

func asBool(value string) any { return value == "true" }

func asNumber(value string) any {
	if number, err := strconv.ParseInt(value, 10, 32); err == nil {
		return number
	}
	return value
}

func asList(value string) any {
	var list []any
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

// asTable reads "cpu=1,memory=1Gi" and "memory.available<1Gi".
func asTable(value string) any {
	table := tree.Map{}
	for item := range strings.SplitSeq(value, ",") {
		if key, entry, found := strings.Cut(strings.Replace(item, "<", "=", 1), "="); found {
			table[strings.TrimSpace(key)] = strings.TrimSpace(entry)
		}
	}
	return table
}

// asReservations reads "0:memory=1Gi;1:memory=1Gi".
func asReservations(value string) any {
	var list []any
	for item := range strings.SplitSeq(value, ";") {
		numaNode, limits, _ := strings.Cut(item, ":")
		list = append(list, tree.Map{"numaNode": asNumber(numaNode), "limits": asTable(limits)})
	}
	return list
}

// The flags that set a field which a rule reads.
var (
	kubeletFlags = map[string]flagged{
		"allowed-unsafe-sysctls":     {"allowedUnsafeSysctls", asList},
		"cpu-manager-policy":         {"cpuManagerPolicy", asText},
		"eviction-hard":              {"evictionHard", asTable},
		"eviction-soft":              {"evictionSoft", asTable},
		"eviction-soft-grace-period": {"evictionSoftGracePeriod", asTable},
		"fail-cgroupv1":              {"failCgroupV1", asBool},
		"fail-swap-on":               {"failSwapOn", asBool},
		"kube-reserved":              {"kubeReserved", asTable},
		"kube-reserved-cgroup":       {"kubeReservedCgroup", asText},
		"memory-manager-policy":      {"memoryManagerPolicy", asText},
		"protect-kernel-defaults":    {"protectKernelDefaults", asBool},
		"reserved-cpus":              {"reservedSystemCPUs", asText},
		"reserved-memory":            {"reservedMemory", asReservations},
		"system-reserved":            {"systemReserved", asTable},
		"system-reserved-cgroup":     {"systemReservedCgroup", asText},
	}
	proxyFlags = map[string]flagged{
		"conntrack-max-per-core":            {"conntrack.maxPerCore", asNumber},
		"conntrack-min":                     {"conntrack.min", asNumber},
		"conntrack-tcp-timeout-close-wait":  {"conntrack.tcpCloseWaitTimeout", asText},
		"conntrack-tcp-timeout-established": {"conntrack.tcpEstablishedTimeout", asText},
	}
)

func fieldsOf(flags map[string]string, known map[string]flagged) tree.Map {
	fields := tree.Map{}
	for name, flag := range known {
		if value, set := flags[name]; set {
			tree.Set(fields, tree.Split(flag.field), flag.read(value))
		}
	}
	return fields
}

// proxyFieldsOf returns the fields of kube-proxy's configuration that its command line sets.
func proxyFieldsOf(args []string) tree.Map { return fieldsOf(flagsIn(args), proxyFlags) }

// kubeadmFlags returns the kubelet's fields that an InitConfiguration or a JoinConfiguration sets.
func kubeadmFlags(document tree.Map) tree.Map {
	return fieldsOf(extraArgs(tree.As[any](document, "nodeRegistration", "kubeletExtraArgs")), kubeletFlags)
}

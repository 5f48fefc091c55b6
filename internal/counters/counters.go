// Package counters reads a kernel's counters from /proc and /sys. Columns go by their
// headings, which differ between kernels, and the files may be a copy on any system.
package counters

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MostBytes is the largest file that is read.
const MostBytes = 4 << 20

// Text returns a file's content, however it was saved. One that is absent, unreadable,
// too large or no plain file is not found.
func Text(root fs.FS, name string) (text string, found bool) {
	if info, err := fs.Stat(root, name); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := root.Open(name)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MostBytes+1))
	if err != nil || len(data) > MostBytes {
		return "", false
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	return strings.TrimSpace(string(data)), err == nil
}

// A Sample holds numbers by name, such as "TcpExt.ListenOverflows". One that could not be read is absent.
type Sample map[string]float64

type reader struct {
	root   fs.FS
	sample Sample
}

// Read takes a sample.
func Read(root fs.FS) Sample {
	r := reader{root, Sample{}}
	r.headedPairs("proc/net/netstat")
	r.headedPairs("proc/net/snmp")
	r.perCPU("conntrack", "proc/net/stat/nf_conntrack")
	r.perCPU("arp_cache", "proc/net/stat/arp_cache")
	r.perCPU("softnet", "proc/net/softnet_stat", "processed", "dropped", "squeezed")
	r.fields("proc/uptime", "uptime")
	r.fields("proc/sys/fs/file-nr", "files.open", "files.free", "files.max")
	r.fields("proc/loadavg", "load.1", "load.5", "load.15", "tasks.running", "tasks")
	r.fields("proc/sys/kernel/pid_max", "pid_max")
	r.fields("proc/sys/net/core/somaxconn", "somaxconn")
	r.fields("proc/sys/net/ipv4/ip_local_port_range", "ports.first", "ports.last")
	r.fields("proc/sys/net/netfilter/nf_conntrack_count", "nf_conntrack_count")
	r.fields("proc/sys/net/netfilter/nf_conntrack_max", "nf_conntrack_max")
	r.named("meminfo", "proc/meminfo")
	r.named("vmstat", "proc/vmstat")
	r.labelled("sockstat", "proc/net/sockstat")
	for _, resource := range []string{"cpu", "memory", "io"} {
		r.labelled("pressure."+resource, "proc/pressure/"+resource)
	}
	r.interfaces()
	r.pods()
	return r.sample
}

func (r reader) rows(name string) (rows [][]string) {
	text, _ := Text(r.root, name)
	for line := range strings.Lines(text) {
		if row := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\n:=/", c) }); len(row) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func (r reader) add(name, text string) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 0 && number < 1e20 {
		r.sample[name] += number
	}
}

// fields reads one line of values.
func (r reader) fields(file string, names ...string) {
	if rows := r.rows(file); len(rows) == 1 {
		for i, value := range rows[0] {
			if i < len(names) {
				r.add(names[i], value)
			}
		}
	}
}

// named reads lines of a name and a value.
func (r reader) named(prefix, file string) {
	for _, row := range r.rows(file) {
		if len(row) > 1 {
			r.add(prefix+"."+row[0], row[1])
		}
	}
}

// labelled reads lines of a label, then names and values in turn.
func (r reader) labelled(prefix, file string) {
	for _, row := range r.rows(file) {
		for i := 1; i+1 < len(row); i += 2 {
			r.add(prefix+"."+row[0]+"."+row[i], row[i+1])
		}
	}
}

// headedPairs reads a line of names above each line of values.
func (r reader) headedPairs(file string) {
	rows := r.rows(file)
	for i := 0; i+1 < len(rows); i += 2 {
		if names, values := rows[i], rows[i+1]; len(names) == len(values) && names[0] == values[0] {
			for j := 1; j < len(names); j++ {
				r.add(names[0]+"."+names[j], values[j])
			}
		}
	}
}

// perCPU adds up a row of hexadecimal for each CPU. With no names given, the first row has them.
func (r reader) perCPU(prefix, file string, names ...string) {
	rows := r.rows(file)
	if len(names) == 0 && len(rows) > 0 {
		names, rows = rows[0], rows[1:]
	}
	for _, row := range rows {
		for i := range min(len(names), len(row)) {
			if number, err := strconv.ParseUint(row[i], 16, 64); err == nil {
				r.sample[prefix+"."+names[i]] += float64(number)
			}
		}
	}
}

// interfaces reads only those with a device, as a pod's comes and goes with its drops.
func (r reader) interfaces() {
	entries, _ := fs.ReadDir(r.root, "sys/class/net")
	for _, entry := range entries {
		dir := path.Join("sys/class/net", entry.Name())
		if _, err := fs.Lstat(r.root, dir+"/device"); err == nil {
			for _, counter := range []string{"rx_dropped", "tx_dropped"} {
				r.fields(dir+"/statistics/"+counter, fmt.Sprintf("nic.%s.%s", entry.Name(), counter))
			}
		}
	}
}

// pods reads the control group of each pod, in either driver's layout. With none it
// reads the root, which in a container is that container's own.
func (r reader) pods() {
	found := false
	for _, root := range []string{"sys/fs/cgroup", "sys/fs/cgroup/cpu"} {
		for _, pattern := range []string{"/kubepods/pod*", "/kubepods/*/pod*", "/kubepods.slice/kubepods-pod*", "/kubepods.slice/*/kubepods-*-pod*"} {
			groups, _ := fs.Glob(r.root, root+pattern)
			for _, pod := range groups {
				// A limit throttles in the group that has it, which may be a container's.
				containers, _ := fs.Glob(r.root, pod+"/*/cpu.stat")
				for _, file := range append(containers, pod+"/cpu.stat") {
					r.named("cgroup."+strings.TrimPrefix(path.Dir(file), root+"/"), file)
					found = true
				}
			}
		}
	}
	if !found {
		r.named("cgroup./", "sys/fs/cgroup/cpu.stat")
	}
}

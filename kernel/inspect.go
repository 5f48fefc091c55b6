package kernel

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/corbel-sdk/corbel/internal/counters"
)

// InspectOptions say what to inspect.
type InspectOptions struct {
	// Root holds "proc" and "sys": a node's own, or a copy. Nil means this machine's,
	// whose network counters are those of the caller's network namespace.
	Root fs.FS
	// Earlier is an older copy. The report is then of what happened between the two.
	Earlier fs.FS
	// Interval is the wait between two samples of a running node. Zero means five seconds.
	Interval time.Duration
	// Expected are compared with the node. Those of the kubelet and of pods are passed over.
	Expected []Setting
}

// A Report is what a node's counters say. A rising counter is a lead, and no proof.
type Report struct {
	Node Node `json:"node"`
	// Seconds is the time that it covers, or zero if that is unknown. SinceBoot says that there was only one sample, as of a single copy.
	Seconds   float64 `json:"seconds"`
	SinceBoot bool    `json:"sinceBoot,omitempty"`
	// Bottlenecks come with those that lose traffic or work first.
	Bottlenecks []Bottleneck `json:"bottlenecks"`
	Drift       []Drift      `json:"drift,omitempty"`
	// Unknown names the bottlenecks whose counters could not be read.
	Unknown []Resource `json:"unknown,omitempty"`
}

// A Node is what is true of the inspected one. A field is zero if it is unknown.
type Node struct {
	Kernel string `json:"kernel,omitempty"`
	// Memory and Swap are in bytes.
	Memory int64 `json:"memory,omitempty"`
	Swap   int64 `json:"swap,omitempty"`
	// Cgroups is their version, 1 or 2.
	Cgroups int `json:"cgroups,omitempty"`
}

// Inspect samples a node's counters twice, and names what is running short. It writes nothing.
func Inspect(ctx context.Context, options InspectOptions) (*Report, error) {
	root := options.Root
	if root == nil {
		root = os.DirFS("/")
	}
	if options.Interval < 0 {
		return nil, errors.New("the interval is negative; give one such as 5s")
	}
	s, err := observe(ctx, root, options)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Node: nodeOf(root, s.after), Seconds: s.rise("uptime"), SinceBoot: s.before == nil,
		Bottlenecks: []Bottleneck{}, Drift: drift(root, options.Expected),
	}
	for _, probe := range probes {
		found, known := probe.look(s)
		if found.Resource = probe.resource; !known {
			report.Unknown = append(report.Unknown, probe.resource)
		} else if len(found.Evidence) > 0 {
			report.Bottlenecks = append(report.Bottlenecks, found)
		}
	}
	return report, nil
}

func observe(ctx context.Context, root fs.FS, options InspectOptions) (span, error) {
	first := counters.Read(root)
	if len(first) == 0 {
		return span{}, errors.New("no counters are there; name a Linux node's root, or a folder with a copy of its proc and sys")
	}
	if options.Earlier != nil {
		s := span{before: counters.Read(options.Earlier), after: first}
		if len(s.before) == 0 {
			return s, errors.New("the earlier copy has no counters; name a folder that holds its proc and sys")
		}
		if s.has("uptime") && s.before["uptime"] > s.after["uptime"] {
			return s, errors.New("the earlier copy has the longer uptime; swap the two, or if the node rebooted leave it out")
		}
		return s, nil
	}
	// A running kernel's uptime moves every 10 ms.
	const tick = 25 * time.Millisecond
	then, _ := counters.Text(root, "proc/uptime")
	if err := wait(ctx, tick); err != nil {
		return span{}, err
	}
	if now, _ := counters.Text(root, "proc/uptime"); now == then {
		return span{after: first}, nil
	}
	if err := wait(ctx, cmp.Or(options.Interval, 5*time.Second)-tick); err != nil {
		return span{}, err
	}
	return span{before: first, after: counters.Read(root)}, nil
}

func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func nodeOf(root fs.FS, sample counters.Sample) Node {
	node := Node{Memory: int64(sample["meminfo.MemTotal"]) << 10, Swap: int64(sample["meminfo.SwapTotal"]) << 10}
	node.Kernel, _ = counters.Text(root, "proc/sys/kernel/osrelease")
	if exists(root, "sys/fs/cgroup/cgroup.controllers") {
		node.Cgroups = 2
	} else if exists(root, "sys/fs/cgroup/memory") {
		node.Cgroups = 1
	}
	return node
}

func exists(root fs.FS, name string) bool {
	_, err := fs.Stat(root, name)
	return err == nil
}

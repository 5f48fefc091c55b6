package kernel

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/sysctl"
)

// Search is for OpenSearch and Elasticsearch.
type Search struct{}

func (Search) tune(p *plan, _ *field.Path) {
	p.set(NodeSysctl, "vm.max_map_count", int64(262144), "a search engine maps each file of its indexes, and will not start with less")
}

// Database shortens the stalls while written pages are flushed. Set [Tuning.THP] as its vendor says.
type Database struct {
	// SharedMemory is set aside in pages of 2 MiB, which its pods must ask for. Zero means none.
	SharedMemory resource.Quantity
}

func (d Database) tune(p *plan, at *field.Path) {
	const page = 2 << 20
	p.set(NodeSysctl, "vm.dirty_background_ratio", int64(5), "flushing starts early, so that less is left to wait for")
	p.set(NodeSysctl, "vm.dirty_ratio", int64(10), "a writer that has to wait for the disk waits for half as much")
	p.errs.Amount(at.Child("SharedMemory"), d.SharedMemory)
	limit := cmp.Or(p.pool.Memory.AsApproximateFloat64(), 1<<45)
	if d.SharedMemory.AsApproximateFloat64() >= limit {
		p.errs.Invalid(at.Child("SharedMemory"), d.SharedMemory.String(), "that is all of a node's memory; ask for less")
	} else if bytes := d.SharedMemory.Value(); bytes > 0 {
		p.set(NodeSysctl, sysctl.HugePages, (bytes+page-1)/page, fmt.Sprintf("%s of shared memory in huge pages needs far smaller page tables", &d.SharedMemory))
	}
}

// ManyPods is for nodes that are packed with pods, which share the kernel's tables.
type ManyPods struct {
	// Processes is the most that one pod may have, threads included. Zero means 4,096.
	Processes int
}

func (m ManyPods) tune(p *plan, at *field.Path) {
	const mostProcesses, bytesPerWatch = 1 << 22, 1024
	p.errs.Between(at.Child("Processes"), m.Processes, 0, mostProcesses)
	p.set(NodeSysctl, "kernel.pid_max", int64(mostProcesses), "all pods share the process IDs")
	p.set(Kubelet, "podPidsLimit", int64(cmp.Or(m.Processes, 4096)), "no one pod can use them all up")
	p.set(NodeSysctl, "fs.inotify.max_user_instances", int64(8192), "pods that run as one user share this limit")

	watches, why := int64(524288), "pods that run as one user share this limit"
	if affordable := p.pool.Memory.Value() / 10 / bytesPerWatch; affordable > 0 && affordable < watches {
		watches, why = affordable, why+", and more could take over a tenth of the memory"
	}
	p.set(NodeSysctl, "fs.inotify.max_user_watches", watches, why)
	for i, entries := range []int64{4096, 8192, 16384} {
		p.set(NodeSysctl, fmt.Sprint(sysctl.NeighbourLimit, i+1), entries, "all pods share one table of neighbours, and a full one drops packets")
	}
}

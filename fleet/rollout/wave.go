package rollout

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet"
)

type wave struct {
	jobs        []job
	concurrency int
}

func (r *run) waves(f fleet.Fleet) []wave {
	waiting := map[string]*corbel.Bundle{}
	for _, b := range r.bundles {
		waiting[b.Facts.Name] = b
	}
	var waves []wave
	for _, stated := range append(slices.Clone(f.Waves), fleet.Wave{Name: "rest", Selector: corbel.All()}) {
		w := wave{concurrency: cmp.Or(stated.Concurrency, r.Concurrency)}
		for _, m := range f.Select(stated.Selector.And(r.Only)) {
			if b := waiting[m.Cluster.Name]; b != nil {
				delete(waiting, m.Cluster.Name)
				w.jobs = append(w.jobs, job{&Cluster{Name: m.Cluster.Name, Wave: stated.Name, Outcome: NotStarted, Result: nothingDone()}, b})
			}
		}
		waves = append(waves, w)
	}
	return waves
}

func (r *run) runWave(ctx context.Context, w wave) {
	slots := semaphore.NewWeighted(int64(w.concurrency))
	var running sync.WaitGroup
	for _, batch := range r.batches(w.jobs) {
		size := int64(min(len(batch), w.concurrency))
		if slots.Acquire(ctx, size) != nil {
			break
		}
		running.Go(func() {
			defer slots.Release(size)
			r.runBatch(ctx, batch)
		})
	}
	running.Wait()
}

// batches puts together the clusters that read from each other. Applied one after
// another, the first would wait for a value that only the second can bring.
func (r *run) batches(jobs []job) [][]job {
	index := map[string]int{}
	for i, j := range jobs {
		index[j.Name] = i
	}
	leaders := make([]int, len(jobs))
	for i := range leaders {
		leaders[i] = i
	}
	leaderOf := func(i int) int {
		for leaders[i] != i {
			i = leaders[i]
		}
		return i
	}
	for i, j := range jobs {
		for _, source := range j.sources() {
			if other, inWave := index[source]; inWave && r.read == nil {
				a, b := leaderOf(i), leaderOf(other)
				leaders[max(a, b)] = min(a, b)
			}
		}
	}
	batches := make([][]job, len(jobs))
	for i, j := range jobs {
		batches[leaderOf(i)] = append(batches[leaderOf(i)], j)
	}
	return slices.DeleteFunc(batches, func(batch []job) bool { return batch == nil })
}

// sources are the other clusters that a job reads deferred values from.
func (j job) sources() []string {
	var names []string
	for _, value := range j.bundle.Deferred {
		if value.Cluster != "" && value.Cluster != j.Name && !slices.Contains(names, value.Cluster) {
			names = append(names, value.Cluster)
		}
	}
	return names
}

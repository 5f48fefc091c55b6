// Package rollout checks a fleet, and applies it in waves. It is for a handful
// of clusters, or for their first install: beyond that, export the bundles to
// a GitOps engine with package manifest.
package rollout

import (
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/internal/refusal"
)

// Check renders and checks every member, in parallel, each with the others as
// its peers. It returns the reports by cluster.
func Check(f fleet.Fleet, options check.Options) (map[string]check.Report, error) {
	bundles, err := f.Render()
	if err != nil {
		return nil, err
	}
	reports := make(map[string]check.Report, len(bundles))
	for i, report := range check.RunAll(bundles, options) {
		reports[bundles[i].Facts.Name] = report
	}
	return reports, nil
}

// Apply applies the fleet, wave by wave. It writes to no cluster if any member does
// not render, or if one that it would apply has check errors.
//
// A cluster that fails does not stop the rest of its wave, but no later wave
// is started. The error joins a deploy.ClusterError for each that failed.
//
// Members of a wave that read deferred values from each other, as those of a mesh do,
// are applied at once, even if they are more than the wave's concurrency.
func Apply(ctx context.Context, f fleet.Fleet, options Options) (*Result, error) {
	return roll(ctx, f, options, nil)
}

// Plan shows what [Apply] would change in each cluster. A failure stops nothing.
func Plan(ctx context.Context, f fleet.Fleet, options Options) (*Result, error) {
	return roll(ctx, f, options, deploy.Plan)
}

// Status shows each cluster's drift and readiness. A failure stops nothing.
func Status(ctx context.Context, f fleet.Fleet, options Options) (*Result, error) {
	return roll(ctx, f, options, deploy.Status)
}

// A reading is an operation that writes nothing.
type reading func(context.Context, *rest.Config, *corbel.Bundle, deploy.Options) (*deploy.Result, error)

// A run is the state of one operation.
type run struct {
	Options
	// read is nil for an apply.
	read    reading
	bundles []*corbel.Bundle
	events  sync.Mutex
}

// A job is one cluster's part in a run.
type job struct {
	*Cluster
	bundle *corbel.Bundle
}

func roll(ctx context.Context, f fleet.Fleet, options Options, read reading) (*Result, error) {
	result := &Result{Clusters: []*Cluster{}}
	options, errOptions := options.withDefaults(f)
	bundles, errRender := f.Render()
	if err := errors.Join(errOptions, errRender); err != nil {
		return result, inputError{err}
	}
	r := &run{Options: options, read: read, bundles: bundles}
	waves := r.waves(f)
	var jobs []job
	for _, w := range waves {
		jobs = append(jobs, w.jobs...)
	}
	for _, j := range jobs {
		result.Clusters = append(result.Clusters, j.Cluster)
	}
	if read == nil && !r.Deploy.IgnoreFindings {
		r.refuseFindings(jobs)
	}
	for _, w := range waves {
		if read != nil || result.failures() == nil {
			r.runWave(ctx, w)
		}
	}
	if slices.ContainsFunc(jobs, func(j job) bool { return j.Outcome == NotStarted }) {
		return result, errors.Join(result.failures(), context.Cause(ctx))
	}
	return result, result.failures()
}

// refuseFindings finds before the first wave what would otherwise stop the last.
func (r *run) refuseFindings(jobs []job) {
	options := r.Deploy.Check
	options.Peers = slices.Concat(r.bundles, options.Peers)
	bundles := make([]*corbel.Bundle, len(jobs))
	for i, j := range jobs {
		bundles[i] = j.bundle
	}
	for i, report := range check.RunAll(bundles, options) {
		if err := refusal.Of(report); err != nil {
			r.finish(jobs[i], &deploy.Result{Changes: []deploy.Change{}, Check: report}, err)
		}
	}
}

func (r *run) finish(j job, result *deploy.Result, err error) {
	j.Outcome, j.Result, j.Err = Succeeded, result, err
	if err != nil {
		j.Outcome = Failed
	}
	r.tell(func() { r.OnCluster(*j.Cluster) })
}

func (r *run) tell(call func()) {
	r.events.Lock()
	defer r.events.Unlock()
	call()
}

// An inputError is deploy.ErrInput, in its cause's own words.
type inputError struct{ error }

func (e inputError) Unwrap() []error { return []error{e.error, deploy.ErrInput} }

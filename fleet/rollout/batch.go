package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel/deploy"
)

// runBatch works on clusters that go together, which is most often one.
func (r *run) runBatch(ctx context.Context, batch []job) {
	if r.ClusterTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.ClusterTimeout, fmt.Errorf("it was not done in %s: %w", r.ClusterTimeout, context.DeadlineExceeded))
		defer cancel()
	}
	prepared := make([]deploy.Target, len(batch))
	var connecting sync.WaitGroup
	for i, j := range batch {
		connecting.Go(func() {
			var err error
			if prepared[i], err = r.target(ctx, j); err != nil {
				r.finish(j, nothingDone(), err)
			}
		})
	}
	connecting.Wait()
	targets := slices.DeleteFunc(prepared, func(t deploy.Target) bool { return t.Config == nil })
	batch = slices.DeleteFunc(batch, func(j job) bool { return j.Outcome == Failed })

	if r.read != nil {
		for i, t := range targets {
			result, err := r.read(ctx, t.Config, t.Bundle, t.Options)
			r.finish(batch[i], result, err)
		}
		return
	}
	results, err := deploy.ApplyAll(ctx, targets...)
	for _, j := range batch {
		if result := results[j.Name]; result != nil {
			r.finish(j, result, failureOf(j.Name, err))
		} else {
			r.finish(j, nothingDone(), err)
		}
	}
}

// failureOf finds one cluster's part in the error of an ApplyAll.
func failureOf(name string, err error) error {
	if joined, several := err.(interface{ Unwrap() []error }); several {
		for _, part := range joined.Unwrap() {
			if failure, ok := errors.AsType[*deploy.ClusterError](part); ok && failure.Cluster == name {
				return failure.Err
			}
		}
	}
	return nil
}

func (r *run) target(ctx context.Context, j job) (deploy.Target, error) {
	config, err := r.inTime(ctx, func(ctx context.Context) (*rest.Config, error) { return r.reach(ctx, j.Name) })
	if err != nil {
		return deploy.Target{}, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	options := r.Deploy
	options.OnEvent = func(event deploy.Event) { r.tell(func() { r.OnEvent(j.Name, event) }) }
	options.Check.Peers, options.Peers = slices.Concat(r.bundles, r.Deploy.Check.Peers), map[string]*rest.Config{}
	maps.Copy(options.Peers, r.Deploy.Peers)
	for _, source := range j.sources() {
		if options.Peers[source] != nil {
			continue
		}
		options.Peers[source], err = r.inTime(ctx, func(ctx context.Context) (*rest.Config, error) { return r.Access.Config(ctx, source) })
		if err != nil {
			return deploy.Target{}, fmt.Errorf("it reads values from cluster %s: %w", source, err)
		}
	}
	return deploy.Target{Config: config, Bundle: j.bundle, Options: options}, nil
}

// reach asks once. An operation would keep trying for as long as it waits for anything, and hold up the wave.
func (r *run) reach(ctx context.Context, name string) (*rest.Config, error) {
	config, err := r.Access.Config(ctx, name)
	if err != nil {
		return nil, err
	}
	if config == nil {
		return nil, errors.New("Options.Access gave neither a config nor an error")
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	// Unlike /version, this is refused to a caller with no valid credentials.
	return config, client.RESTClient().Get().AbsPath("/api").Do(ctx).Error()
}

// inTime gives up on a call at the time-out even if the call does not: client-go never interrupts an exec plugin.
func (r *run) inTime(ctx context.Context, call func(context.Context) (*rest.Config, error)) (*rest.Config, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.ConnectTimeout, fmt.Errorf("no answer in %s: %w", r.ConnectTimeout, context.DeadlineExceeded))
	defer cancel()
	var config *rest.Config
	done := make(chan error, 1)
	go func() {
		var err error
		config, err = call(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return config, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

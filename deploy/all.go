package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kube"
)

// A Target is one cluster of an [ApplyAll].
type Target struct {
	// Config is the cluster's address and credentials.
	Config *rest.Config
	// Bundle must name its cluster, and no two may name the same.
	Bundle *corbel.Bundle
	// Options are this cluster's own. The other targets join its Peers and its Check.Peers.
	Options Options
}

// A ClusterError is the failure of one cluster of an [ApplyAll].
type ClusterError struct {
	Cluster string
	Err     error
}

func (e *ClusterError) Error() string { return fmt.Sprintf("cluster %s: %s", e.Cluster, e.Err) }

// Unwrap returns the cause.
func (e *ClusterError) Unwrap() error { return e.Err }

// ApplyAll applies several bundles at once, each to its cluster, so that those
// that read deferred values from each other converge on the first try. Events
// come one at a time across all of them.
//
// It returns a result for each cluster, by name. A cluster that fails stops only
// the steps of others that need a value from it, and the error joins a
// [ClusterError] for each that failed.
func ApplyAll(ctx context.Context, targets ...Target) (map[string]*Result, error) {
	results, boards := map[string]*Result{}, map[string]*board{}
	for i, target := range targets {
		err := validate(target.Bundle)
		switch {
		case err != nil:
		case target.Config == nil:
			err = errors.New("its Config is nil")
		case target.Bundle.Facts.Name == "":
			err = errors.New("its bundle names no cluster; set Cluster.Name")
		case boards[target.Bundle.Facts.Name] != nil:
			err = fmt.Errorf("an earlier one is for cluster %s too; apply that cluster's bundles one after another", target.Bundle.Facts.Name)
		}
		if err != nil {
			return map[string]*Result{}, badInput(fmt.Errorf("target %d: %w", i, err))
		}
		boards[target.Bundle.Facts.Name] = &board{}
	}
	var lock sync.Mutex
	err := each(targets, len(targets), func(target Target) error {
		name, options := target.Bundle.Facts.Name, target.among(targets)
		if tell := options.OnEvent; tell != nil {
			options.OnEvent = func(event Event) {
				lock.Lock()
				defer lock.Unlock()
				tell(event)
			}
		}
		result, err := Client{Config: target.Config}.apply(ctx, target.Bundle, options, boards)
		boards[name].end(err != nil)
		lock.Lock()
		defer lock.Unlock()
		if results[name] = result; err != nil {
			return &ClusterError{Cluster: name, Err: err}
		}
		return nil
	})
	return results, err
}

func (t Target) among(targets []Target) Options {
	options := t.Options
	options.Peers, options.Check.Peers = map[string]*rest.Config{}, nil
	maps.Copy(options.Peers, t.Options.Peers)
	for _, other := range targets {
		if other.Bundle != t.Bundle {
			options.Peers[other.Bundle.Facts.Name], options.Check.Peers = other.Config, append(options.Check.Peers, other.Bundle)
		}
	}
	for _, given := range t.Options.Check.Peers {
		if given != nil && !slices.ContainsFunc(targets, func(other Target) bool { return other.Bundle.Facts.Name == given.Facts.Name }) {
			options.Check.Peers = append(options.Check.Peers, given)
		}
	}
	return options
}

// A board is how far one cluster of an ApplyAll has come. The others read it, so
// that they neither take a value that is about to change nor wait for one that
// will not come. A nil board is that of an apply on its own.
type board struct {
	lock                   sync.Mutex
	started, ended, failed bool
	// due holds the step that is yet to write each object, and lost those whose step failed.
	due, lost map[corbel.Ref]*item
}

func (b *board) start(r *run) {
	if b == nil {
		return
	}
	b.lock.Lock()
	defer b.lock.Unlock()
	b.started, b.due, b.lost = true, map[corbel.Ref]*item{}, map[corbel.Ref]*item{}
	for _, it := range r.items {
		if settled := it.upToDate || it.isObject() && r.unchanged(it); !settled || len(it.slots) > 0 {
			for _, content := range it.Objects {
				b.due[kube.RefOf(content)] = it
			}
		}
	}
}

func (b *board) pass(it *item, failed bool) {
	if b == nil {
		return
	}
	b.lock.Lock()
	defer b.lock.Unlock()
	maps.DeleteFunc(b.due, func(ref corbel.Ref, step *item) bool {
		if step == it && failed {
			b.lost[ref] = it
		}
		return step == it
	})
}

func (b *board) end(failed bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.ended, b.failed = true, failed
}

func (b *board) of(ref corbel.Ref) (due, lost bool) {
	b.lock.Lock()
	defer b.lock.Unlock()
	return !b.ended && (!b.started || b.due[ref] != nil), b.failed || b.lost[ref] != nil
}

const notApplied = "the apply there has not come so far"

// heedPeers holds an item back while another cluster's apply may yet write one of
// its sources. It returns the values that such an apply has failed to bring.
func (r *run) heedPeers(it *item) (hopeless []corbel.Deferred, err error) {
	for _, value := range it.deferred() {
		if theirs := r.boards[value.Cluster]; theirs != nil && r.peers[value.Cluster] != nil {
			due, lost := theirs.of(value.From.Of)
			if due {
				return nil, &absence{value, notApplied}
			}
			if lost {
				hopeless = append(hopeless, value)
			}
		}
	}
	return hopeless, nil
}

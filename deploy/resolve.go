package deploy

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An absence is why a deferred value cannot be had yet.
type absence struct {
	value corbel.Deferred
	why   string
}

func (a *absence) Error() string {
	return fmt.Sprintf("it waits for %s, but %s", sourceOf(a.value), a.why)
}
func (a *absence) Unwrap() error { return ErrDeferred }

// foresee binds the deferred values of the releases, or of the objects, and fills in those that can be had now.
func (r *run) foresee(ctx context.Context, releases bool) error {
	values := slices.DeleteFunc(slices.Clone(r.bundle.Deferred), func(value corbel.Deferred) bool { return isRelease(value.Into.Of) != releases })
	if err := bind(r.items, values); err != nil {
		return err
	}
	return each(r.items, mostRequests, func(it *item) error {
		if len(it.slots) == 0 || (it.Release != nil) != releases {
			return nil
		}
		// Whatever is wrong with a source, an earlier step may mend it.
		filling, err := r.read(ctx, it)
		if it.unfilled = err; errors.Is(err, ErrWrongCluster) {
			return failure(it.Ref, err)
		}
		// What cannot be read is taken to be as installed, so that the rest can be compared.
		for i, s := range it.slots {
			if filling[i] == nil {
				filling[i], _ = tree.Get(it.liveFields(), s.steps...)
			}
		}
		_, err = it.fill(filling)
		return failure(it.Ref, err)
	})
}

// read returns what goes in each of an item's slots, or nil for it and an error.
func (r *run) read(ctx context.Context, it *item) (filling []any, err error) {
	// Fields of one object are taken from one version of it.
	type place struct {
		cluster string
		ref     corbel.Ref
	}
	sources := map[place]*object{}
	filling = make([]any, len(it.slots))
	for i, s := range it.slots {
		var read []any
		for _, value := range s.values {
			at := place{value.Cluster, value.From.Of}
			if sources[at] == nil {
				if sources[at], err = r.source(ctx, value); err != nil {
					return filling, err
				}
			}
			found, err := extract(sources[at], value)
			if err != nil {
				return filling, err
			}
			read = append(read, found)
			r.conceal(it, found)
		}
		if filling[i], err = s.compose(read); err != nil {
			return filling, err
		}
	}
	return filling, nil
}

func (r *run) source(ctx context.Context, value corbel.Deferred) (*object, error) {
	conn, ref := r.conn, value.From.Of
	var err error
	if peer := r.peers[value.Cluster]; peer != nil {
		conn, err = peer.meet(ctx)
	}
	if err == nil {
		if _, served := conn.Find(ref.GroupKind().WithVersion("")); !served {
			err = conn.Refresh()
		}
	}
	var live *object
	if err == nil {
		live, err = conn.Get(ctx, scopes{apis: conn.APIs}.place(ref, r.defaultNamespace()), "")
	}
	switch {
	case kube.IsTransient(err) || errors.Is(err, context.DeadlineExceeded):
		return nil, &absence{value, "it cannot be read: " + err.Error()}
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", sourceOf(value), err)
	case live == nil:
		return nil, &absence{value, "the object does not exist"}
	}
	return live, nil
}

func extract(source *object, value corbel.Deferred) (any, error) {
	found, _ := tree.Get(source.Object, tree.Split(value.From.Path)...)
	text, isText := found.(string)
	if found == nil || isText && text == "" || !isText && slices.Contains([]string{"[]", "{}"}, tree.Format(found)) {
		return nil, &absence{value, "the field is empty"}
	}
	if !value.Decode {
		return found, nil
	}
	plain, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(plain) == 0 {
		return nil, fmt.Errorf("%s is not in base64; leave Decode off", sourceOf(value))
	}
	return string(plain), nil
}

// awaitDeferred fills in an item at its turn. The values are read afresh, as the steps so far may have changed them.
func (r *run) awaitDeferred(ctx context.Context, it *item) error {
	if len(it.slots) == 0 {
		return nil
	}
	filling, err := r.readInTime(ctx, it)
	if err != nil {
		return err
	}
	it.unfilled = nil
	changed, err := it.fill(filling)
	if err == nil && it.Release != nil && (changed || it.Opaque) {
		err = r.renderAgain(ctx, it)
	}
	r.learn(secretsOf([]*item{it})...)
	return err
}

func (r *run) readInTime(ctx context.Context, it *item) ([]any, error) {
	waiting, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var last *absence
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		var filling []any
		hopeless, err := r.heedPeers(it)
		if err == nil {
			filling, err = r.read(waiting, it)
		}
		absent, isAbsent := errors.AsType[*absence](err)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil && waiting.Err() != nil && last != nil:
			return nil, fmt.Errorf("%w after %s: %w", ErrTimeout, r.Timeout, last)
		case !isAbsent:
			return filling, err
		case slices.Contains(hopeless, absent.value):
			return nil, fmt.Errorf("%w, and the apply there has failed", absent)
		case r.NoWait && absent.why != notApplied:
			return nil, fmt.Errorf("%w; apply again once it is there, or leave out --no-wait", absent)
		case last == nil || *last != *absent:
			r.emit(Event{Kind: Waiting, Change: it.change, Message: absent.Error()})
		}
		last = absent
		_ = kube.Sleep(waiting, pause) // The next round finds out why it ended.
	}
}

// renderAgain brings what the survey found of a release up to date with its values.
func (r *run) renderAgain(ctx context.Context, it *item) (err error) {
	it.Objects, it.Opaque = it.installed, false
	if it.upToDate = it.history.Matches(it.spec, !r.NoHooks); !it.upToDate {
		if it.Objects, err = it.spec.Render(r.target(it)); err != nil {
			return err
		}
	}
	it.live = map[corbel.Ref]*object{}
	for _, content := range (scopes{apis: r.conn.APIs}).placeAll(it.Objects, it.Ref.Namespace) {
		ref := kube.RefOf(content)
		if other := r.holder[ref]; other != nil && other != it {
			return fmt.Errorf("both it and %s have %s; give that one owner", other.Ref, ref)
		}
		if r.Namespace != "" && ref.Namespace != r.Namespace {
			return fmt.Errorf("%s is outside namespace %s, to which this apply is confined", ref, r.Namespace)
		}
		live, err := r.conn.Get(ctx, ref, content.GroupVersionKind().Version)
		if err != nil {
			return err
		}
		if live != nil {
			it.live[ref] = live
		}
	}
	return r.guardOwner(it)
}

// planUnfilled plans an item whose deferred values cannot all be had.
func (r *run) planUnfilled(ctx context.Context, it *item, force bool) (err error) {
	switch {
	case !errors.Is(it.unfilled, ErrDeferred):
		return it.unfilled
	case it.liveFields() == nil:
		it.change.Action = Create
	case it.Opaque:
		it.change.Action = Update
	case it.Release != nil:
		_, err = r.planRelease(ctx, it, force)
	default:
		// A stand-in may be no valid value, so the server is not asked.
		if it.compareLocally(it.have()); len(it.change.Diff) == 0 {
			it.change.Action = Unchanged
		}
	}
	it.change.State = Pending
	it.change.explain(it.unfilled.Error())
	return err
}

// noteFollowers marks in a plan what looks unchanged only because its source has yet to change.
func (r *run) noteFollowers() {
	for _, it := range r.items {
		for _, value := range it.deferred() {
			source := r.holder[r.placed(value.From.Of)]
			if r.peers[value.Cluster] == nil && source != nil && source.change.Action == Update && it.change.Action == Unchanged {
				it.change.explain("it may follow the change to " + source.Ref.String())
				break
			}
		}
	}
}

func (it *item) deferred() []corbel.Deferred {
	var values []corbel.Deferred
	for _, s := range it.slots {
		values = append(values, s.values...)
	}
	return values
}

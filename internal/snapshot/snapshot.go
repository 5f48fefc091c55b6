// Package snapshot reads a running cluster into a bundle, as far as its user may.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/redact"
)

// owner has no inventory, so an apply with pruning finds nothing of anyone's to remove.
const owner = "corbel-snapshot"

// Options are those of deploy.Snapshot, with their defaults filled in.
type Options struct {
	Namespaces []string
	Fallback   string
	Timeout    time.Duration
}

type reader struct {
	Options
	conn *kube.Conn

	lock   sync.Mutex
	kept   []item
	unread []check.Unread
}

// An item is an object or a release, with what was masked in it.
type item struct {
	object  corbel.Object
	release *revision
	unknown []corbel.Unknown
}

// Take reads the cluster. It fails only if the server does not answer, or lets nothing be read.
func Take(ctx context.Context, config *rest.Config, options Options) (*corbel.Bundle, *check.Live, error) {
	options.Namespaces = slices.Compact(slices.Sorted(slices.Values(options.Namespaces)))
	for _, name := range options.Namespaces {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, nil, fmt.Errorf("%q is not a namespace's name; give one name at a time, in lower case", name)
		}
	}
	config = kube.CopyConfig(config)
	config.Timeout = options.Timeout
	conn, err := kube.Connect(ctx, config, kube.Options{
		Patience: min(options.Timeout/2, 5*time.Second), Notify: func(string) {},
		Fence: func(context.Context) error { return errors.New("a snapshot only reads") },
	})
	if err != nil {
		return nil, nil, err
	}
	r := &reader{Options: options, conn: conn}
	version, err := r.version()
	if err != nil {
		return nil, nil, err
	}
	collections, err := r.discover()
	if err == nil {
		err = r.readAll(ctx, collections)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, nil, err
	}
	if len(r.kept) == 0 {
		return nil, nil, fmt.Errorf("nothing at %s may be listed; name a namespace that you have rights in, or ask for the role view", r.host())
	}
	slices.SortFunc(r.unread, func(a, b check.Unread) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Why, b.Why))
	})
	live := &check.Live{Namespaces: options.Namespaces, Unread: slices.CompactFunc(r.unread, func(a, b check.Unread) bool {
		return a.Group == b.Group && a.Kind == b.Kind && a.Why == b.Why && slices.Equal(a.Except, b.Except)
	})}
	b := r.bundle()
	b.Facts.Kubernetes = strings.TrimPrefix(version, "v")
	addFacts(b, live.Complete())
	return b, live, nil
}

func (r *reader) host() string { return redact.URLs(r.conn.Config.Host) }

// version also tells whether the server is there at all.
func (r *reader) version() (string, error) {
	info, err := r.conn.Typed.Discovery().ServerVersion()
	if err != nil {
		return "", fmt.Errorf("cannot read the cluster at %s: %w; check the context, its credentials and the network", r.host(), err)
	}
	return info.GitVersion, nil
}

// bundle puts what was read in an order that does not depend on the requests'.
func (r *reader) bundle() *corbel.Bundle {
	b := &corbel.Bundle{Owner: owner}
	latest := map[corbel.Ref]item{}
	for _, it := range r.kept {
		if it.release == nil {
			b.Existing.Objects, b.Unknown = append(b.Existing.Objects, it.object), append(b.Unknown, it.unknown...)
		} else if other, seen := latest[it.release.Ref()]; !seen || other.release.number < it.release.number {
			latest[it.release.Ref()] = it // An interrupted upgrade leaves two that are marked deployed.
		}
	}
	slices.SortFunc(b.Existing.Objects, func(a, b corbel.Object) int { return a.Ref().Compare(b.Ref()) })
	addEngines(b.Existing.Objects, latest)
	for _, it := range latest {
		b.Existing.Releases, b.Unknown = append(b.Existing.Releases, it.release.Release), append(b.Unknown, it.unknown...)
	}
	slices.SortFunc(b.Existing.Releases, func(a, b corbel.Release) int { return a.Ref().Compare(b.Ref()) })
	slices.SortFunc(b.Unknown, func(a, b corbel.Unknown) int { return cmp.Or(a.Of.Compare(b.Of), cmp.Compare(a.Path, b.Path)) })
	return b
}

// namespaces returns those that have been read so far.
func (r *reader) namespaces() (names []string) {
	for _, it := range r.kept {
		if it.release == nil && it.object.Ref().GroupKind() == gvk.Namespace {
			names = append(names, it.object.GetName())
		}
	}
	return names
}

func (r *reader) miss(unread check.Unread) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.unread = append(r.unread, unread)
}

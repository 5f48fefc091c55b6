package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/redact"
)

const (
	mostRequests = 8
	// mostAttempts is how many lists may be tried blindly, namespace by namespace.
	mostAttempts = 1000
	forbidden    = "you may not list them"
)

// An attempt is one collection in one namespace, or in all.
type attempt struct {
	collection
	namespace string
	// failure says why it was not read.
	failure string
}

// readAll lists each collection across the cluster, and those that it may not in each namespace.
func (r *reader) readAll(ctx context.Context, collections []collection) error {
	var wide []attempt
	var narrow []collection
	for _, c := range collections {
		if c.Namespaced && len(r.Namespaces) > 0 {
			narrow = append(narrow, c)
		} else {
			wide = append(wide, attempt{collection: c})
		}
	}
	if err := r.try(ctx, wide); err != nil {
		return err
	}
	for _, a := range wide {
		if a.failure == forbidden && a.Namespaced {
			narrow = append(narrow, a.collection)
		} else if a.failure != "" {
			r.miss(check.Unread{Group: a.kind.Group, Kind: a.kind.Kind, Why: a.failure})
		}
	}
	existing := r.namespaces()
	switch {
	case len(r.Namespaces) > 0:
		for _, name := range r.Namespaces {
			if len(existing) > 0 && !slices.Contains(existing, name) {
				return fmt.Errorf("there is no namespace %s at %s; check its name and the context", name, r.host())
			}
		}
		return r.readIn(ctx, narrow, r.Namespaces, true)
	case len(existing) == 0:
		return r.readIn(ctx, narrow, []string{r.Fallback}, false)
	}
	open, err := r.openTo(ctx, narrow, existing)
	if err != nil {
		return err
	}
	return r.readIn(ctx, narrow, open, len(open) == len(existing))
}

// openTo returns the namespaces that are worth trying every collection in. On a large cluster it
// asks for a few common kinds first, since a review of one's own rights would be a POST.
func (r *reader) openTo(ctx context.Context, collections []collection, namespaces []string) (open []string, err error) {
	if len(collections)*len(namespaces) <= mostAttempts {
		return namespaces, nil
	}
	common := slices.DeleteFunc(slices.Clone(collections), func(c collection) bool {
		return c.releases || !slices.Contains([]string{"services", "secrets", "deployments", "httproutes"}, c.Resource.Resource)
	})
	if len(common) == 0 {
		common = collections[:1]
	}
	allowed := make([]bool, len(namespaces))
	err = each(ctx, len(namespaces), func(ctx context.Context, i int) error {
		allowed[i] = slices.ContainsFunc(common, func(c collection) bool {
			_, err := r.conn.Metadata.Resource(c.GroupVersionResource).Namespace(namespaces[i]).List(ctx, metav1.ListOptions{Limit: 1})
			return err == nil
		})
		return nil
	})
	for i, name := range namespaces {
		if allowed[i] {
			open = append(open, name)
		}
	}
	return open, err
}

// readIn lists collections namespace by namespace. All says that no other namespace is wanted.
func (r *reader) readIn(ctx context.Context, collections []collection, namespaces []string, all bool) error {
	var attempts []attempt
	for _, c := range collections {
		for _, namespace := range namespaces {
			attempts = append(attempts, attempt{collection: c, namespace: namespace})
		}
	}
	if err := r.try(ctx, attempts); err != nil {
		return err
	}
	for i, c := range collections {
		unread := check.Unread{Group: c.kind.Group, Kind: c.kind.Kind, Why: forbidden}
		for _, a := range attempts[i*len(namespaces):][:len(namespaces)] {
			if a.failure == "" {
				unread.Except = append(unread.Except, a.namespace)
			} else if a.failure != forbidden {
				unread.Why = a.failure
			}
		}
		if !all || len(unread.Except) < len(namespaces) {
			r.miss(unread)
		}
	}
	return nil
}

// try notes in each attempt why it failed, and returns an error only if going on is pointless.
func (r *reader) try(ctx context.Context, attempts []attempt) error {
	return each(ctx, len(attempts), func(ctx context.Context, i int) error {
		a := &attempts[i]
		items, err := r.list(ctx, a.collection, a.namespace)
		if apierrors.IsResourceExpired(err) { // The pages took longer than the server keeps their history.
			items, err = r.list(ctx, a.collection, a.namespace)
		}
		_, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case err == nil:
			r.lock.Lock()
			defer r.lock.Unlock()
			r.kept = append(r.kept, items...)
			return nil
		case apierrors.IsForbidden(err):
			a.failure = forbidden
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case apierrors.IsUnauthorized(err):
			return fmt.Errorf("list %s at %s: %w; log in again", a.Resource.Resource, r.host(), err)
		}
		if a.failure, _, _ = strings.Cut(redact.Echoes(err.Error()), "\n"); answered {
			return nil
		}
		_, err = r.version() // One API may hang while the server is well.
		return err
	})
}

// list holds one page at a time, and what it keeps of the earlier ones.
func (r *reader) list(ctx context.Context, c collection, namespace string) (items []item, err error) {
	options := metav1.ListOptions{LabelSelector: c.labels, FieldSelector: c.fields, Limit: c.page}
	for {
		list, err := r.conn.For(c.Resource, namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, object := range list.Items { // A pointer into the page would keep all of it.
			if c.releases {
				it, err := releaseIn(&object)
				if err != nil {
					r.miss(check.Unread{Group: releaseKind.Group, Kind: releaseKind.Kind, Why: err.Error()})
					continue
				}
				items = append(items, it)
			} else if !isReplica(&object) {
				items = append(items, trimmed(&object))
			}
		}
		if options.Continue = list.GetContinue(); options.Continue == "" {
			return items, nil
		}
	}
}

func each(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mostRequests)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

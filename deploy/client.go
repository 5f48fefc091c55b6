package deploy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/inventory"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/internal/ready"
)

// A Client deploys to one cluster. It is safe for concurrent use, and its
// operations share their connections.
type Client struct {
	// Config is the cluster's address and credentials. It is required. If it
	// sets no QPS, requests are bounded only by concurrency and by the server.
	Config *rest.Config
	// Logger gets debug output, Helm's included. Nil means none.
	Logger *slog.Logger

	_ grow.Room
}

// Apply is [Client.Apply] for one call.
func Apply(ctx context.Context, config *rest.Config, b *corbel.Bundle, options Options) (*Result, error) {
	return Client{Config: config}.Apply(ctx, b, options)
}

// Plan is [Client.Plan] for one call.
func Plan(ctx context.Context, config *rest.Config, b *corbel.Bundle, options Options) (*Result, error) {
	return Client{Config: config}.Plan(ctx, b, options)
}

// Status is [Client.Status] for one call.
func Status(ctx context.Context, config *rest.Config, b *corbel.Bundle, options Options) (*Result, error) {
	return Client{Config: config}.Status(ctx, b, options)
}

// Delete is [Client.Delete] for one call.
func Delete(ctx context.Context, config *rest.Config, b *corbel.Bundle, options Options) (*Result, error) {
	return Client{Config: config}.Delete(ctx, b, options)
}

// PlanDelete is [Client.PlanDelete] for one call.
func PlanDelete(ctx context.Context, config *rest.Config, b *corbel.Bundle, options Options) (*Result, error) {
	return Client{Config: config}.PlanDelete(ctx, b, options)
}

// mostRequests bounds the reads, and apart from them the writes, under way at once.
const mostRequests = 16

const (
	managerPrefix = "corbel/"
	// An object carries one such label for each owner that applies it.
	ownerLabelPrefix = "owner." + format.Group + "/"
)

// A run is the state of one operation.
type run struct {
	Options
	bundle *corbel.Bundle
	config *rest.Config
	log    *slog.Logger
	result Result

	conn  *kube.Conn
	judge *ready.Judge
	// fence is set while the Lease is held. Until then, only dry runs are sent.
	fence  func(context.Context) error
	cancel context.CancelCauseFunc
	writes chan struct{}
	events sync.Mutex

	// peers are the other clusters that deferred values come from, and boards the applies that run beside this one.
	peers  map[string]*peer
	boards map[string]*board

	// The rest is what the survey found.
	kubernetes string
	store      *inventory.Store
	// known holds the stored entries by ref.
	known map[corbel.Ref]inventory.Entry
	// retainedBefore holds the parts of releases that the stored entries retain.
	retainedBefore map[corbel.Ref]string
	items          []*item
	order          *order.Order
	// holder is the item that brings each object.
	holder map[corbel.Ref]*item
	// hidden is what the Secrets in play hold, before and after, and the deferred values.
	hidden secrets
	hiding sync.Mutex
}

func (c Client) do(ctx context.Context, b *corbel.Bundle, options Options, operation func(*run, context.Context) error) (*Result, error) {
	if err := validate(b); err != nil {
		return &Result{}, err
	}
	options, err := options.withDefaults(b)
	if c.Config == nil {
		err = errors.New("the rest.Config is nil")
	}
	if err != nil {
		return &Result{}, badInput(err)
	}
	r := &run{
		Options: options, bundle: b, config: c.Config, log: cmp.Or(c.Logger, slog.New(slog.DiscardHandler)),
		result: Result{Changes: []Change{}}, writes: make(chan struct{}, mostRequests),
		fence: func(context.Context) error { return nil },
	}
	ctx, r.cancel = context.WithCancelCause(ctx)
	defer r.cancel(nil)
	if r.conn, err = r.connect(ctx, func(ctx context.Context) error { return r.fence(ctx) }); err != nil {
		return &r.result, err
	}
	r.judge = &ready.Judge{Conn: r.conn, Bundle: coming{r}}
	if err = operation(r, ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx) // Every step's error only echoes this one.
	}
	if err == nil {
		r.noteUnmatched()
	}
	for i, change := range r.result.Changes {
		r.result.Changes[i] = r.secrets().hideIn(change)
	}
	return &r.result, err
}

// noteUnmatched points out a name that may be mistyped. It is no error, so that
// the same command can be run twice.
func (r *run) noteUnmatched() {
	var seen []corbel.Ref
	for _, change := range r.result.Changes {
		seen = append(seen, change.Ref)
		for _, part := range change.Parts {
			seen = append(seen, part.Ref)
		}
	}
	for _, name := range slices.Concat(r.Remove, r.Recreate, r.Adopt) {
		if name.Kind != "Manifest" && !slices.ContainsFunc(seen, func(ref corbel.Ref) bool { return names([]corbel.Ref{name}, ref) }) {
			r.emit(Event{Kind: Note, Message: name.String() + " is named, but is in neither the bundle nor the inventory"})
		}
	}
}

func (r *run) connect(ctx context.Context, fence func(context.Context) error) (*kube.Conn, error) {
	var noted sync.Map
	return kube.Connect(ctx, r.config, kube.Options{Manager: r.manager(), Patience: r.Timeout, Fence: fence, Notify: func(message string) {
		if _, repeated := noted.LoadOrStore(message, true); !repeated {
			r.emit(Event{Kind: Note, Message: message})
		}
	}})
}

func (r *run) homeSecrets() coreclient.SecretInterface {
	return r.conn.Typed.CoreV1().Secrets(r.home())
}

func (r *run) emit(event Event) {
	r.events.Lock()
	defer r.events.Unlock()
	event.Change, event.Message = r.secrets().hideIn(event.Change), r.secrets().hide(event.Message)
	r.log.Debug(string(event.Kind), "ref", event.Change.Ref, "action", event.Change.Action, "message", event.Message)
	r.OnEvent(event)
}

// each calls do for every value, a few at a time, and joins the errors in order.
func each[T any](values []T, limit int, do func(T) error) error {
	errs := make([]error, len(values))
	slots := make(chan struct{}, max(limit, 1))
	var calls sync.WaitGroup
	for i, value := range values {
		slots <- struct{}{}
		calls.Go(func() {
			defer func() { <-slots }()
			errs[i] = do(value)
		})
	}
	calls.Wait()
	return joinFailures(errs)
}

package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/lease"
	"github.com/corbel-sdk/corbel/internal/ready"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/refusal"
)

// The errors to look for with errors.Is. The API server's own are wrapped too.
var (
	// ErrInput means that the bundle, a source or an option cannot be used.
	ErrInput = errors.New("the input cannot be used")
	// ErrFindings refuses a bundle in which the check found errors. See Result.Check.
	ErrFindings = refusal.ErrFindings
	// ErrWrongCluster refuses a cluster that is not the bundle's, by its name or by its facts.
	ErrWrongCluster = errors.New("this is not the bundle's cluster")
	// ErrNotOurs refuses something that Flux, Argo CD or a person installed.
	ErrNotOurs = errors.New("installed by something else")
	// ErrConflict refuses to overwrite a field that another manager has set.
	ErrConflict = errors.New("another manager has set a field")
	// ErrLocked means that another run of the same owner did not finish in time.
	ErrLocked = lease.ErrHeld
	// ErrLeaseLost means that another run took over, and this one stopped writing.
	ErrLeaseLost = lease.ErrLost
	// ErrDeferred means that the source of a deferred value is not there yet.
	ErrDeferred = errors.New("a deferred value is not there yet")
	// ErrTimeout means that something was not ready in time.
	ErrTimeout = ready.ErrTimeout
)

// A StepError is the failure of one object or release. An operation's error
// joins one for each step that failed.
type StepError struct {
	Ref corbel.Ref
	Err error
}

func (e *StepError) Error() string { return fmt.Sprintf("%s: %s", e.Ref, redact.Echoes(e.Err.Error())) }

// Unwrap returns the cause.
func (e *StepError) Unwrap() error { return e.Err }

func failure(ref corbel.Ref, err error) error {
	if err == nil {
		return nil
	}
	return &StepError{Ref: ref, Err: err}
}

// A reworded error reads differently, and is still its causes.
type reworded struct {
	text   string
	causes []error
}

func (e reworded) Error() string   { return e.text }
func (e reworded) Unwrap() []error { return e.causes }

func badInput(err error) error {
	if err == nil {
		return nil
	}
	return reworded{err.Error(), []error{err, ErrInput}}
}

// failures joins the errors of separate steps.
type failures []error

func (f failures) Error() string   { return errors.Join(f...).Error() }
func (f failures) Unwrap() []error { return f }

func joinFailures(errs []error) error {
	if errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil }); len(errs) > 0 {
		return failures(errs)
	}
	return nil
}

// Retryable reports whether the same call may succeed later with nothing
// changed, as after a time-out or an outage. If several steps failed, that must
// hold for all of them.
func Retryable(err error) bool {
	if several, ok := errors.AsType[failures](err); ok {
		return !slices.ContainsFunc(several, func(err error) bool { return !Retryable(err) })
	}
	return errors.Is(err, ErrTimeout) || errors.Is(err, ErrDeferred) || errors.Is(err, ErrLocked) || errors.Is(err, ErrLeaseLost) ||
		errors.Is(err, context.DeadlineExceeded) || kube.IsTransient(err)
}

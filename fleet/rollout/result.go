package rollout

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/corbel-sdk/corbel/deploy"
)

// ErrUnreachable means that a cluster's credentials could not be had, or that it did not answer to them in time.
var ErrUnreachable = errors.New("the cluster cannot be reached")

// A Result is what became of each cluster. It is never nil.
type Result struct {
	// Clusters are in the order of their waves, and then of the fleet's members.
	Clusters []*Cluster `json:"clusters"`
}

// Cluster finds one by name. It is nil if the operation did not cover it.
func (r *Result) Cluster(name string) *Cluster {
	if i := slices.IndexFunc(r.Clusters, func(c *Cluster) bool { return c.Name == name }); i >= 0 {
		return r.Clusters[i]
	}
	return nil
}

func (r *Result) failures() error {
	var errs []error
	for _, c := range r.Clusters {
		if c.Err != nil {
			errs = append(errs, &deploy.ClusterError{Cluster: c.Name, Err: c.Err})
		}
	}
	return errors.Join(errs...)
}

// A Cluster is what became of one member.
type Cluster struct {
	Name    string  `json:"name"`
	Wave    string  `json:"wave"`
	Outcome Outcome `json:"outcome"`
	// Result is never nil. It holds as much as was done.
	Result *deploy.Result `json:"result"`
	// Err is why it failed. In JSON it is the text of "error".
	Err error `json:"-"`
}

// MarshalJSON writes the error as text.
func (c Cluster) MarshalJSON() ([]byte, error) {
	type fields Cluster
	written := struct {
		fields
		Error string `json:"error,omitempty"`
	}{fields: fields(c)}
	if c.Err != nil {
		written.Error = c.Err.Error()
	}
	return json.Marshal(written)
}

// An Outcome is how the operation ended for one cluster.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	// NotStarted is for a cluster that was left alone, since another had failed or the context had ended.
	NotStarted Outcome = "not-started"
)

func nothingDone() *deploy.Result { return &deploy.Result{Changes: []deploy.Change{}} }

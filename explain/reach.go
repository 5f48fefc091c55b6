package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/mesh"
	"github.com/corbel-sdk/corbel/internal/model/netpol"
	"github.com/corbel-sdk/corbel/internal/model/netpol/match"
	"github.com/corbel-sdk/corbel/internal/model/reach"
	"github.com/corbel-sdk/corbel/internal/model/service"
	"github.com/corbel-sdk/corbel/internal/model/vcluster"
	"github.com/corbel-sdk/corbel/internal/model/workload"
	"github.com/corbel-sdk/corbel/internal/nearest"
)

// APIServer is the Host of a call to the cluster's own API server. The port is the
// server's, such as 6443, and not its Service's.
const APIServer = "kubernetes.default.svc"

// A Call is a connection from one workload to a port of another.
type Call struct {
	// From is zero for a caller outside the cluster. The proxies of one of Istio's
	// Gateways go by their Deployment's name, "NAME-istio". A release of vCluster has
	// "NAME" for its control plane, "NAME-etcd", "NAME-coredns", and "NAME-workloads"
	// for any pod of its tenant's.
	From corbel.Workload
	// To or Host is required. Host is a DNS name outside the cluster, or [APIServer].
	To   corbel.Workload
	Host string
	// Port is the one that To's pods listen on, not their Service's. It is required.
	Port int32
	// Protocol is TCP if empty.
	Protocol corev1.Protocol
	// Method and Path are those of an HTTP request. A rule on one that is left empty cannot be decided.
	Method, Path string
}

// A Verdict is whether a call gets through.
type Verdict struct {
	// Allowed is nil if the input cannot decide, and Lacks then names what would.
	Allowed *bool  `json:"allowed"`
	Lacks   string `json:"lacks,omitempty"`
	// Steps are in the order in which the call meets them. Those after a denial say what it would meet next.
	Steps []Step `json:"steps"`
	// Notes say what may be a mistake in the question.
	Notes []string `json:"notes,omitempty"`
}

// A Step is what one layer makes of a call.
type Step struct {
	// Layer is the kind of policy that decides, such as "NetworkPolicy", or "mTLS", "Egress" or "Enrolment".
	Layer string `json:"layer"`
	// Hop is the connection that it judges. A mesh may change the port, or put a waypoint in between.
	Hop string `json:"hop"`
	// Policy is written "namespace/name", and Rule is the field of it that decides. Both are empty for a default.
	Policy  string      `json:"policy,omitempty"`
	Rule    corbel.Path `json:"rule,omitempty"`
	Verdict Decision    `json:"verdict"`
	Why     string      `json:"why"`
	// File and Line are where that is written, if it was read from a file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A Decision is that of one [Step].
type Decision string

// The decisions.
const (
	Allow Decision = "allow"
	Deny  Decision = "deny"
	// Pass leaves it to the next step, as a tier of policies can.
	Pass    Decision = "pass"
	Unknown Decision = "unknown"
)

// A Network is a bundle's workloads and policies, indexed. It is safe for concurrent use.
type Network struct{ in *rule.Input }

// NewNetwork takes a bundle, which must not change afterwards.
func NewNetwork(b *corbel.Bundle, options Options) *Network {
	return &Network{rule.NewInput(cmp.Or(b, &corbel.Bundle{}), rule.Context{Complete: options.Complete})}
}

// Reach judges one call.
func Reach(b *corbel.Bundle, call Call) (Verdict, error) { return NewNetwork(b, Options{}).Reach(call) }

// Reach judges one call. It fails only if the call is malformed, or names a workload that the bundle lacks.
func (n *Network) Reach(call Call) (Verdict, error) {
	from, errFrom := n.find(call.From)
	to, errTo := n.find(call.To)
	if err := errors.Join(call.validate(), errFrom, errTo); err != nil {
		return Verdict{}, err
	}
	result := reach.Follow(n.in, reach.Call{
		From: from, To: to, Host: call.Host, Protocol: call.Protocol, Port: call.Port, Request: netpol.Request{Method: call.Method, Path: call.Path},
	})
	verdict := Verdict{Allowed: decided(result.Allowed), Lacks: result.Allowed.Lacks(), Steps: []Step{}, Notes: n.portNotes(to, call)}
	if from != nil && from.Pod.Labels[vcluster.ManagedBy] != "" && reach.IsAPIServer(call.Host) {
		own := corbel.Workload{Namespace: from.Namespace.Name, Name: from.Pod.Labels[vcluster.ManagedBy]}
		verdict.Notes = append(verdict.Notes, fmt.Sprintf("this is the host's API server; the tenant's own is %s:%d", own, vcluster.APIPort))
	}
	for _, s := range result.Steps {
		verdict.Steps = append(verdict.Steps, stepOf(s))
	}
	return verdict, nil
}

func (c Call) validate() error {
	var errs []error
	switch none := (corbel.Workload{}); {
	case (c.To == none) == (c.Host == ""):
		errs = append(errs, errors.New("name a workload or a host to call, and not both"))
	case c.From == none && c.To == none:
		errs = append(errs, errors.New("both ends are outside the cluster; name a workload"))
	}
	if c.Port < 1 || c.Port > 65535 {
		errs = append(errs, fmt.Errorf("%d is no port; use one from 1 to 65535", c.Port))
	}
	if !slices.Contains([]corev1.Protocol{"", corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}, c.Protocol) {
		errs = append(errs, fmt.Errorf("%q is no protocol; use TCP, UDP or SCTP", c.Protocol))
	}
	if c.Path != "" && c.Path[0] != '/' {
		errs = append(errs, fmt.Errorf(`%q is no path; start it with "/"`, c.Path))
	}
	return errors.Join(errs...)
}

type byName map[corbel.Workload]*workload.Workload

// workloads returns the input's, and those that its virtual clusters will run.
func (n *Network) workloads() byName {
	return rule.Shared(n.in, func(in *rule.Input) byName {
		all := byName{}
		for _, tenant := range vcluster.Of(in) {
			for _, w := range tenant.Pods() {
				all[mesh.NameOf(w)] = w
			}
		}
		maps.Copy(all, mesh.WorkloadsOf(in).ByName)
		return all
	})
}

func (n *Network) find(name corbel.Workload) (*workload.Workload, error) {
	workloads := n.workloads()
	if w := workloads[name]; w != nil || name == (corbel.Workload{}) {
		return w, nil
	}
	if like, found := workloads.meant(name); found {
		return nil, fmt.Errorf("the input has no workload %s; did you mean %s?", name, like)
	}
	return nil, fmt.Errorf("the input has no workload %s; name a Deployment, StatefulSet, DaemonSet, Job or Pod that it holds", name)
}

// meant guesses at a name: one that a controller has lengthened, as of a Gateway's proxies, or else a slip.
func (all byName) meant(name corbel.Workload) (string, bool) {
	var names, neighbours []string
	for other := range all {
		if names = append(names, other.String()); other.Namespace == name.Namespace {
			neighbours = append(neighbours, other.Name)
		}
	}
	slices.Sort(names)
	slices.Sort(neighbours)
	if longer, found := nearest.Longer(name.Name, neighbours); found {
		return corbel.Workload{Namespace: name.Namespace, Name: longer}.String(), true
	}
	return nearest.Word(name.String(), names)
}

// portNotes catches the commonest slip, which is to give the Service's port.
func (n *Network) portNotes(to *workload.Workload, call Call) []string {
	if to == nil {
		return nil
	}
	if front, target := service.Of(n.in).Behind(to, call.Port, cmp.Or(call.Protocol, corev1.ProtocolTCP)); front != nil {
		return []string{fmt.Sprintf("%d is a port of %s, which leads to the pods' port %d", call.Port, front.Object.Ref(), target)}
	}
	return nil
}

func decided(truth match.Truth) *bool {
	if truth.Lacks() != "" {
		return nil
	}
	return new(truth == match.Yes)
}

func stepOf(s reach.Step) Step {
	step := Step{Layer: s.Layer, Hop: s.Hop, Policy: s.At.Name, Rule: s.At.Field, Why: s.Why, File: s.At.File, Line: s.At.Line}
	if s.At.Namespace != "" {
		step.Policy = s.At.Namespace + "/" + s.At.Name
	}
	switch {
	case s.Passes:
		step.Verdict = Pass
	case s.Allowed == match.Yes:
		step.Verdict = Allow
	case s.Allowed == match.No:
		step.Verdict = Deny
	default:
		step.Verdict, step.Why = Unknown, s.Why+", depending on "+s.Allowed.Lacks()
	}
	return step
}

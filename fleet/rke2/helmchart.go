// Package rke2 builds the objects of the Helm controller that RKE2 and k3s run.
// For the Cilium that RKE2 ships, use cilium.RKE2, which also adapts it to other blocks.
package rke2

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

const system = "kube-system"

// A HelmChart has the controller install a release, and create its namespace. It takes the release's name.
type HelmChart struct {
	// Release is required. Its Source is a [corbel.Repository], [corbel.OCI] or [corbel.URL].
	Release corbel.Release
	// Namespace is the HelmChart's own. Empty means "kube-system".
	Namespace string
	// Secret names one, in that namespace, with the repository's credentials: basic auth, or for OCI an image pull Secret.
	Secret string
	// ValuesFrom lie over the release's own values.
	ValuesFrom []ValuesSource
	// Bootstrap installs it before there is a pod network, as a CNI must be.
	Bootstrap bool
	// OnFailure is empty to leave a failed release as it is.
	OnFailure Failure
	// Timeout bounds each of Helm's actions. Zero means five minutes.
	Timeout time.Duration
}

// ValuesSource are files of them in a Secret of the same namespace.
type ValuesSource struct {
	// Both are required.
	Secret string
	Keys   []string
}

// Failure is what the controller does with a release that has failed.
type Failure string

// The answers to a failure.
const (
	// Reinstall uninstalls it first. That is the controller's own default.
	Reinstall Failure = "reinstall"
	// Retry upgrades it when its configuration next changes. Older controllers refuse it.
	Retry Failure = "retry"
)

var _ corbel.Declarer = HelmChart{}

// String names it by its release.
func (h HelmChart) String() string { return "rke2.HelmChart " + h.Release.Name }

// Object returns the HelmChart.
func (h HelmChart) Object() (*unstructured.Unstructured, error) {
	s, secret := gitops.NewSpec(), corbel.Path("authSecret.name")
	release := s.Release(field.NewPath("Release"), h.Release)
	switch source := release.Source.(type) {
	case corbel.Repository:
		s.Set("repo", source)
		s.Set("chart", release.Chart)
	case corbel.OCI:
		s.Set("chart", strings.TrimSuffix(string(source), "/")+"/"+release.Chart)
		secret = "dockerRegistrySecret.name"
	case corbel.URL:
		s.Set("chart", source)
	case nil:
	default:
		s.Invalid(field.NewPath("Release", "Source"), field.OmitValueType{}, "the cluster cannot read your disk; publish the chart")
	}
	s.Set("version", release.Version)
	s.Set("targetNamespace", release.Namespace)
	s.Set("createNamespace", true)
	s.Reference(secret, field.NewPath("Secret"), h.Secret)
	if len(release.Values) > 0 {
		s.ValuesContent(release.Values)
	}
	setShared(s, h.ValuesFrom, h.OnFailure)
	s.Optional("bootstrap", h.Bootstrap)
	s.Period("timeout", field.NewPath("Timeout"), h.Timeout)
	// A wrong name has been reported as the release's.
	if err := s.Err(); err != nil {
		return nil, err
	}
	return s.Object(gitops.HelmChart, cmp.Or(h.Namespace, system), release.Name)
}

func setShared(s gitops.Spec, values []ValuesSource, onFailure Failure) {
	var secrets []tree.Map
	for i, from := range values {
		at := field.NewPath("ValuesFrom").Index(i)
		if s.Name(at.Child("Secret"), from.Secret); len(from.Keys) == 0 {
			s.Required(at.Child("Keys"), "the controller reads only the keys that are listed; list them")
		}
		secrets = append(secrets, tree.Map{"name": from.Secret, "keys": from.Keys})
	}
	s.Optional("valuesSecrets", secrets)
	valid.OneOf(s.Errors, field.NewPath("OnFailure"), onFailure, Reinstall, Retry)
	s.Set("failurePolicy", cmp.Or(onFailure, "abort"))
}

// Declare has it applied after the CNI, unless it is for the bootstrap.
func (h HelmChart) Declare(d *corbel.Declaration) {
	if !h.Bootstrap {
		d.Want(need.PodNetwork{})
	}
}

// Render adds the HelmChart.
func (h HelmChart) Render(s *corbel.Scope) error {
	h.Release = gitops.Mirrored(s.Mirror(), h.Release)
	object, err := h.Object()
	if err != nil {
		return err
	}
	return delegate(s, h.Release, object, h.ValuesFrom)
}

func delegate(s *corbel.Scope, release corbel.Release, carrier *unstructured.Unstructured, over []ValuesSource) error {
	if len(over) > 0 {
		release.Values = nil // A Secret may replace any of them.
	}
	return gitops.Delegate(s, release, carrier, len(over) > 0)
}

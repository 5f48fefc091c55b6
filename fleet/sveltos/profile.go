package sveltos

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/custom"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Profile gives releases and objects to the clusters that have some labels.
// The checker does not see them, as they are not for this cluster.
type Profile struct {
	// Name is required.
	Name string
	// Namespace confines it to the clusters registered there. Empty makes it a ClusterProfile.
	Namespace string
	// Clusters is required.
	Clusters corbel.Selector
	// Releases are installed in this order. Each Source is a [corbel.Repository] or [corbel.OCI].
	Releases []corbel.Release
	// Blocks render only objects, and no Secret. Sveltos does not order them after
	// Releases: put the objects of a chart's CRDs in a profile that depends on this one.
	Blocks []corbel.Block
	// DependsOn names profiles of the same Namespace that a cluster must have first.
	DependsOn []string
	// Mode is empty to follow changes of the profile, but not to correct drift.
	Mode Mode
	// Withdraw removes it all from a cluster that stops matching, and from every one when the profile goes.
	Withdraw bool
}

// A Mode is when Sveltos applies.
type Mode string

// The modes.
const (
	// Once applies when a cluster first matches, and never again.
	Once Mode = "OneTime"
	// CorrectDrift also undoes changes that are made on the cluster.
	CorrectDrift Mode = "ContinuousWithDriftDetection"
	// DryRun only reports what would change.
	DryRun Mode = "DryRun"
)

var _ corbel.Declarer = Profile{}

// Objects returns the profile, after the ConfigMap that holds its Blocks if it has any.
func (p Profile) Objects() ([]*unstructured.Unstructured, error) { return p.objects(corbel.Mirror{}) }

func (p Profile) objects(mirror corbel.Mirror) ([]*unstructured.Unstructured, error) {
	s, kind := gitops.NewSpec(), gitops.SveltosProfile
	if p.Namespace != "" {
		kind.Kind = "Profile"
	}
	if len(p.Releases)+len(p.Blocks) == 0 {
		s.Required(field.NewPath("Releases"), "give Releases or Blocks")
	}
	setClusters(s, "clusterSelector", field.NewPath("Clusters"), p.Clusters)
	setPolicy(s, p.Mode, p.Withdraw, p.DependsOn)
	charts := setCharts(s, p.Releases, mirror)
	text := documents(s, field.NewPath("Blocks"), p.Blocks, mirror)
	if strings.Contains(charts+text, "{{") {
		s.Invalid(field.NewPath("Blocks"), field.OmitValueType{}, "a name of an event has a value only in an EventTrigger; write the text")
	}
	objects := attach(s, cmp.Or(p.Namespace, ownNamespace), strings.ToLower(kind.Kind)+"-"+p.Name, text)
	profile, err := s.Object(kind, p.Namespace, p.Name)
	if err != nil {
		return nil, err
	}
	return append(objects, profile), nil
}

func setClusters(s gitops.Spec, key corbel.Path, at *field.Path, clusters corbel.Selector) {
	selector := clusters.LabelSelector()
	if s.RequiredSelector(at, selector); selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		// To Sveltos an empty selector chooses nothing.
		selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "corbel.dev/never-set", Operator: metav1.LabelSelectorOpDoesNotExist}}
	}
	s.Set(key, selector)
}

func setPolicy(s gitops.Spec, mode Mode, withdraw bool, dependsOn []string) {
	valid.OneOf(s.Errors, field.NewPath("Mode"), mode, Once, CorrectDrift, DryRun)
	s.Set("syncMode", cmp.Or(mode, "Continuous"))
	if s.Set("stopMatchingBehavior", "LeavePolicies"); withdraw {
		s.Set("stopMatchingBehavior", "WithdrawPolicies")
	}
	for i, name := range dependsOn {
		s.Name(field.NewPath("DependsOn").Index(i), name)
	}
	s.Optional("dependsOn", dependsOn)
}

// Declare has it applied after Sveltos.
func (Profile) Declare(d *corbel.Declaration) { d.Want(Installed{}) }

// Render adds its objects.
func (p Profile) Render(s *corbel.Scope) error {
	return custom.AddAll(s, func() ([]*unstructured.Unstructured, error) { return p.objects(s.Mirror()) })
}

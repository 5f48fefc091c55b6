// Package arc installs Actions Runner Controller, which runs GitHub Actions jobs
// in pods, and its scale sets: with Helm, or through Argo CD.
package arc

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/argo"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

const (
	charts       = corbel.OCI("oci://ghcr.io/actions/actions-runner-controller-charts")
	exclusionKey = corbel.Path("flags.excludeLabelPropagationPrefixes")
)

// Controller is the controller and its CRDs. The scale sets' listeners run in its namespace.
type Controller struct {
	// Version is the chart's version, such as "0.14.2". It is required.
	Version string
	// Name and Namespace are the release's. Empty means "arc" and "arc-systems".
	Name      string
	Namespace string
	// Source is where the chart is. Nil means GitHub's registry.
	Source corbel.Source
	// Replicas is zero for one. The others stand by.
	Replicas int
	// Watch is the only namespace whose scale sets it runs. Empty means all.
	Watch string
	// Drain has a changed scale set finish its jobs before it gets new runners, so that it never has twice as many.
	Drain bool
	// ExcludeLabels are prefixes of a scale set's labels that are not copied to what the
	// controller makes. Under Argo CD, the labels that it tracks by are added.
	ExcludeLabels []string
	// Argo, if set, has Argo CD install it. Leave its Sources empty; an empty Name is the release's.
	Argo *argo.Application
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Controller{}

// A controller is what a scale set must know of one.
type controller struct {
	account        types.NamespacedName
	watch, version string
}

func (controller) Need() string { return "the runner controller" }

// MetBy takes a demand's watch for the scale set's namespace.
func (c controller) MetBy(offer corbel.Need) bool {
	offered, ok := offer.(controller)
	return ok && cmp.Or(offered.watch, c.watch) == c.watch
}

// Release returns the Helm release as written, with nothing derived.
func (c Controller) Release() (corbel.Release, error) {
	var errs valid.Errors
	errs.NotNegative(field.NewPath("Replicas"), c.Replicas)
	errs.OptionalLabel(field.NewPath("Watch"), c.Watch)
	for i, prefix := range c.ExcludeLabels {
		errs.Text(field.NewPath("ExcludeLabels").Index(i), prefix, "an empty prefix drops the controller's own labels too; remove it")
	}
	v := fit.Values{}
	v.Set("flags.logLevel", "info") // The chart's is debug.
	v.Optional("replicaCount", c.Replicas)
	v.Optional("flags.watchSingleNamespace", c.Watch)
	v.Optional(exclusionKey, c.ExcludeLabels)
	if c.Drain {
		v.Set("flags.updateStrategy", "eventual")
	}
	release, err := corbel.Release{
		Name: cmp.Or(c.Name, "arc"), Namespace: cmp.Or(c.Namespace, "arc-systems"), Chart: string(catalog.RunnerController), Version: c.Version,
		Source: cmp.Or[corbel.Source](c.Source, charts), Values: corbel.Values(v),
	}.WithValues(c.Values)
	return release, errors.Join(err, errs.Err())
}

// accountOf names the ServiceAccount as the chart does.
func accountOf(r corbel.Release) types.NamespacedName {
	text := func(steps ...string) string { return tree.As[string](tree.Map(r.Values), steps...) }
	name := r.Name
	if suffix := cmp.Or(text("nameOverride"), "gha-rs-controller"); !strings.Contains(name, suffix) {
		name += "-" + suffix
	}
	name = cmp.Or(text("fullnameOverride"), name)
	name = strings.TrimSuffix(name[:min(len(name), 63)], "-")
	return types.NamespacedName{Namespace: cmp.Or(text("namespaceOverride"), r.Namespace), Name: cmp.Or(text("serviceAccount", "name"), name)}
}

// Declare offers the controller to the scale sets.
func (c Controller) Declare(d *corbel.Declaration) {
	release, _ := c.Release() // Render reports what is wrong with it.
	d.Provide(controller{account: accountOf(release), watch: tree.As[string](tree.Map(release.Values), "flags", "watchSingleNamespace"), version: c.Version})
	if d.Want(need.PodNetwork{}); c.Argo != nil {
		c.Argo.Declare(d)
	}
}

// Render adds the release, or its Application.
func (c Controller) Render(s *corbel.Scope) error {
	release, err := c.Release()
	if err != nil {
		return err
	}
	adaptations := c.excludeTracking(s, release)
	// The controller passes both on to the listeners.
	mirror := s.Mirror()
	if mirror.Registry != "" {
		adaptations = append(adaptations, corbel.Default("image.repository", mirror.Image("ghcr.io/actions/gha-runner-scale-set-controller"), mirror.Cause()))
	}
	if len(mirror.PullSecrets) > 0 {
		adaptations = append(adaptations, corbel.Default("imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause()))
	}
	return install(s, c.Argo, release, adaptations)
}

// excludeTracking keeps Argo CD from taking a listener for a leftover of its own, and pruning it.
// It takes the typed prefixes out of the release, as they are a part of the list that it derives.
func (c Controller) excludeTracking(s *corbel.Scope, release corbel.Release) []corbel.Adaptation {
	cause, demands := corbel.Cause{Why: "Argo CD would prune the listeners that carry the label it tracks by"}, corbel.Demands[trackedByArgo](s)
	switch {
	case s.External(), c.Argo == nil && len(demands) == 0:
		return nil
	case len(demands) > 0:
		cause.By = demands[0].By
	}
	labels := []string{gitops.ArgoDefaultLabel, gitops.ArgoChartLabel}
	for _, offer := range corbel.Offers[argo.Installed](s) {
		labels = append(labels, cmp.Or(offer.Need.Label, gitops.ArgoChartLabel))
	}
	stated := tree.Texts(tree.Map(release.Values), tree.Split(exclusionKey)...)
	prefixes := slices.Clone(stated)
	for _, label := range labels {
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(label, prefix) }) {
			prefixes = append(prefixes, label)
		}
	}
	if len(prefixes) == len(stated) {
		return nil
	}
	if !gitops.States(c.Values, exclusionKey) {
		delete(tree.As[tree.Map](release.Values["flags"]), "excludeLabelPropagationPrefixes")
	}
	return []corbel.Adaptation{corbel.Derive(exclusionKey, prefixes, cause)}
}

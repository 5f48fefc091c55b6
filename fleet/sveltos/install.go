package sveltos

import (
	"cmp"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

const ownNamespace = "projectsveltos"

// Installed is the need for Sveltos. Give it to [corbel.WithNeeds] if another block installs it.
type Installed struct{}

// Need describes it.
func (Installed) Need() string { return "Sveltos" }

// Install is Sveltos, in the namespace projectsveltos. It registers the cluster that it runs on as mgmt/mgmt.
type Install struct {
	// Version is the chart's version, such as "1.13.0". It is required.
	Version string
	// Name is the release's. Empty means "projectsveltos".
	Name string
	// Source is where the chart is. Nil means Sveltos's Helm repository.
	Source corbel.Source
	// Labels are those of mgmt/mgmt, by which a profile or trigger chooses this cluster.
	Labels map[string]string
	// Agentless runs each cluster's agent here, not on that cluster.
	Agentless bool
	// Telemetry lets it report its use to its makers.
	Telemetry bool
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = Install{}

// Release returns the Helm release as written, with nothing derived.
func (i Install) Release() (corbel.Release, error) {
	var errs valid.Errors
	errs.Labels(field.NewPath("Labels"), i.Labels)
	v := fit.Values{}
	v.Optional("registerMgmtClusterJob.registerMgmtCluster.extraArgs.labels", labels.Set(i.Labels).String())
	v.Optional("agent.managementCluster", i.Agentless)
	v.Set("telemetry.disabled", !i.Telemetry)
	release, err := corbel.Release{
		Name: cmp.Or(i.Name, "projectsveltos"), Namespace: ownNamespace, Chart: string(catalog.Sveltos), Version: i.Version,
		Source: cmp.Or[corbel.Source](i.Source, corbel.Repository("https://projectsveltos.github.io/helm-charts")), Values: corbel.Values(v),
	}.WithValues(i.Values)
	return release, errors.Join(err, errs.Err())
}

// Declare offers Sveltos.
func (Install) Declare(d *corbel.Declaration) {
	d.Provide(Installed{})
	d.Want(need.PodNetwork{})
}

// Render adds the release, and points the agents that it starts at the mirror.
func (i Install) Render(s *corbel.Scope) error {
	release, err := i.Release()
	if err != nil {
		return err
	}
	if mirror := s.Mirror(); mirror.Registry != "" {
		const image = "/projectsveltos/sveltos-agent"
		registry := strings.TrimSuffix(mirror.Image("docker.io"+image), image)
		return s.AddRelease(release, corbel.Default("global.registry", registry, mirror.Cause()))
	}
	return s.AddRelease(release)
}

package istio

import (
	"cmp"
	"fmt"
	"slices"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// The charts.
const (
	baseChart    = "base"
	istiodChart  = "istiod"
	cniChart     = "cni"
	ztunnelChart = "ztunnel"
	gatewayChart = "gateway"
)

const baseName = "istio-base"

// A part is a release in the making, with the field that adjusts it.
type part struct {
	Component
	field, name, chart string
	// namespace and version are the installation's if empty.
	namespace, version string
	typed              fit.Values
}

func (c charts) release(p part) (corbel.Release, error) {
	if c.namespace != meshkeys.IstioNamespace && p.chart != gatewayChart {
		p.typed.Set("global.istioNamespace", c.namespace)
	}
	release, err := corbel.Release{
		Name: cmp.Or(p.Name, p.name), Namespace: cmp.Or(p.namespace, c.namespace),
		Chart: p.chart, Version: cmp.Or(p.version, c.version), Source: c.source, Values: corbel.Values(p.typed),
	}.WithValues(p.Values)
	if p.chart == cniChart {
		release.NeedsRestart = []corbel.Ref{{Group: "apps", Kind: "DaemonSet", Namespace: release.Namespace, Name: "istio-cni-node"}}
	}
	if p.field == "" {
		return release, err
	}
	return release, valid.Rename(err, map[string]string{"Name": p.field + ".Name", "Values": p.field + ".Values"})
}

func (i installation) releases() ([]corbel.Release, error) {
	if err := i.validate(); err != nil {
		// The parts are built from what is valid, so that one mistake is said once.
		plain := installation{mode: i.mode, withCNI: i.withCNI, Ambient: Ambient{
			Version: i.Version, Namespace: i.Namespace, Source: i.Source, Base: i.Base, Istiod: i.Istiod, CNI: i.CNI, Ztunnel: i.Ztunnel,
		}}
		_, more := plain.build()
		return nil, utilerrors.Flatten(utilerrors.NewAggregate([]error{err, more}))
	}
	return i.build()
}

func (i installation) build() ([]corbel.Release, error) {
	var releases []corbel.Release
	var errs []error
	for _, p := range i.parts() {
		if p.chart != baseChart {
			p.typed.Optional("global.platform", i.Platform)
		}
		release, err := i.charts().release(p)
		releases, errs = append(releases, release), append(errs, err)
	}
	// An aggregate says once what is wrong with the fields that all share.
	return releases, utilerrors.Flatten(utilerrors.NewAggregate(errs))
}

func (i installation) parts() []part {
	base := part{Component: i.Base, field: "Base", name: baseName, chart: baseChart, version: i.newestVersion(), typed: fit.Values{}}
	base.typed.Optional("defaultRevision", i.Revision)
	parts := []part{base}

	// The others go first: one that gives up a tag must do so before the main one takes it.
	for n, other := range i.Others {
		p := i.controlPlane(other.name(), fmt.Sprintf("Others[%d]", n), Component{Values: other.Values})
		p.version = other.Version
		parts = append(parts, p)
	}
	main := i.controlPlane(i.Revision, "Istiod", i.Istiod)
	main.typed.Optional("revisionTags", i.tags())
	parts = append(parts, main)

	if i.withCNI {
		plugin := part{Component: i.CNI, field: "CNI", name: "istio-cni", chart: cniChart, namespace: i.AgentNamespace, typed: i.profile()}
		parts = append(parts, plugin)
	}
	if i.mode == AmbientMode {
		proxy := part{Component: i.Ztunnel, field: "Ztunnel", name: "ztunnel", chart: ztunnelChart, namespace: i.AgentNamespace, typed: fit.Values{}}
		proxy.typed.Optional("revision", i.Revision)
		parts = append(parts, proxy)
	}
	return parts
}

func (i installation) profile() fit.Values {
	if i.mode == AmbientMode {
		return fit.Values{"profile": "ambient"}
	}
	return fit.Values{}
}

func (i installation) controlPlane(revision, field string, c Component) part {
	v := i.profile()
	v.Optional("revision", revision)
	i.Config.set(v)
	i.setTrust(v)
	if i.closedEgress {
		v.Set("meshConfig.outboundTrafficPolicy.mode", "REGISTRY_ONLY")
	}
	if i.mode == SidecarMode && i.withCNI {
		v.Set("cni.enabled", true)
	}
	if i.mode == AmbientMode && i.agentNamespace() != i.namespace() {
		v.Set("trustedZtunnelNamespace", i.AgentNamespace)
	}
	return part{Component: c, field: field, name: istiodName(revision), chart: istiodChart, typed: v}
}

// istiodName is that of a revision's release and Service.
func istiodName(revision string) string {
	if revision == "" {
		return "istiod"
	}
	return "istiod-" + revision
}

// tags gives a named control plane the work of the unnamed one, if there is none.
func (i installation) tags() []string {
	unnamed := i.Revision == "" || slices.ContainsFunc(i.Others, func(r Revision) bool { return r.name() == "" })
	if unnamed {
		return i.Tags
	}
	return slices.Concat([]string{meshkeys.DefaultRevision}, i.Tags)
}

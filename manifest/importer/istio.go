package importer

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/mesh/istio"
)

// istio returns one block for Istio's charts, or nil. Gateways and further revisions stay releases.
func (j *job) istio() *proposal {
	charts := map[catalog.Chart]*item{}
	for _, it := range j.installs(func(it *item) bool { return it.release != nil }) {
		if chart := catalog.Identify(*it.release); charts[chart] == nil {
			charts[chart] = it
		}
	}
	base, istiod, cni, ztunnel := charts[catalog.IstioBase], charts[catalog.Istiod], charts[catalog.IstioCNI], charts[catalog.Ztunnel]
	if istiod == nil {
		return nil
	}
	if base == nil {
		j.note(istiod, "it is not in an Istio block: that installs the base chart too, and the input has no complete release of it")
		return nil
	}
	l := lifter{proposal: &proposal{values: map[corbel.Ref]*corbel.Values{}}, values: istiod.release.Values}
	part := func(it *item, component *istio.Component, usualName string) {
		component.Name = unless(it.ref.Name, usualName)
		l.items, l.proposal.values[it.ref] = append(l.items, it), &component.Values
	}
	version, namespace := istiod.release.Version, unless(istiod.ref.Namespace, meshkeys.IstioNamespace)
	source := unless(istiod.release.Source, publisher(*istiod.release))
	var agents string
	if cni != nil {
		agents = unless(cni.ref.Namespace, istiod.ref.Namespace)
	}
	if cni != nil && ztunnel != nil {
		b := &istio.Ambient{Version: version, Namespace: namespace, AgentNamespace: agents, Source: source}
		l.block, l.releases = b, func() ([]corbel.Release, error) { return b.Releases() }
		part(istiod, &b.Istiod, "istiod")
		part(base, &b.Base, "istio-base")
		part(cni, &b.CNI, "istio-cni")
		part(ztunnel, &b.Ztunnel, "ztunnel")
		liftIstio(l, &b.Istiod, &b.Revision, &b.Platform, &b.Config)
		return l.finish()
	}
	b := &istio.Sidecars{Version: version, Namespace: namespace, AgentNamespace: agents, Source: source}
	l.block, l.releases = b, func() ([]corbel.Release, error) { return b.Releases() }
	part(istiod, &b.Istiod, "istiod")
	part(base, &b.Base, "istio-base")
	if cni != nil {
		b.CNI = &istio.Component{}
		part(cni, b.CNI, "istio-cni")
	}
	liftIstio(l, &b.Istiod, &b.Revision, &b.Platform, &b.Config)
	choose(l, &b.ClosedEgress, text(l.values, "meshConfig.outboundTrafficPolicy.mode") == "REGISTRY_ONLY")
	return l.finish()
}

func liftIstio(l lifter, istiod *istio.Component, revision *string, platform *istio.Platform, config *istio.Config) {
	istiod.Name = l.items[0].ref.Name // Otherwise a revision would rename it.
	lift(l, revision, "revision")
	if *revision == "" {
		istiod.Name = unless(istiod.Name, "istiod")
	} else {
		istiod.Name = unless(istiod.Name, "istiod-"+*revision)
	}
	lift(l, platform, "global.platform")
	lift(l, &config.TrustDomain, "meshConfig.trustDomain")
	lift(l, &config.TrustDomainAliases, "meshConfig.trustDomainAliases")
	choose(l, &config.AccessLog, text(l.values, "meshConfig.accessLogFile") == "/dev/stdout")
}

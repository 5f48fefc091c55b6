// Package mesh holds the rules about service meshes, and how they fit the CNI.
package mesh

import (
	"slices"

	"github.com/corbel-sdk/corbel/check/rule"
)

// Rules returns the area's rules.
func Rules() []rule.Rule {
	return slices.Concat([]rule.Rule{
		cniExclusive, socketLB, bpfMasquerade, l7OnMutualTLS, ciliumAuth, connectTimeLB, podGroupProbes,
		netpolHBONE, netpolPortsVoid, netpolProbes, netpolControlPlane,
		initVersusPodSecurity, agentPodSecurity, agentMissing, agentPlacement, platformUnset, ztunnelNamespace,
		twoMeshes, enrolmentConflict, revisionMissing, ambientIgnored,
		flowCut, flowServicePort, strictUnmeshedCaller, egressUnregistered, latticeCaptured, linkerdProbes,
		l7WithoutWaypoint, l7OnZtunnel, waypointRef, waypointIdentity, waypointBypassed,
		cacertsShape, jwtOptional, principalFormat, denyWithoutPort,
		subsetMissing, weights, retryTimeout, failoverNoOutlier, outlierEjectsNone,
		routeParent, routeUnsupported, routeNotChained, routeNoDefault, routeOverlap, gatewayAPICRDs, shadowSlice,
		trustRoot, meshID, clusterName, ambientMultiNetwork, globalServiceDrift, networkName, eastWestGateway, remoteSecret,
		clusterMeshIdentity, clusterMeshNetwork,
	}, mcsRules(), linkerdRules())
}

// ifAbsent is the severity of something that the input lacks, and the cluster may have.
func ifAbsent(p *rule.Pass) rule.Severity {
	if p.Complete() {
		return rule.Error
	}
	return rule.Warning
}

// see returns one related place, or none if it is a default that nobody wrote.
func see(at rule.Location, message string) []rule.Related {
	if at == (rule.Location{}) {
		return nil
	}
	return []rule.Related{at.Note(message)}
}

// Package cni holds the rules about the pod network and its policy.
package cni

import (
	"fmt"

	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/model/calico"
	"github.com/corbel-sdk/corbel/internal/model/cilium"
)

// Rules returns the area's rules.
func Rules() []rule.Rule {
	return []rule.Rule{
		defaultPoolOverlap, cidrOverlap, lbPoolOverlap, poolOutsidePodRange, poolTooSmall, maxPodsAboveIPs,
		noServiceProxy, noAPIEndpoint, doubleServiceProxy,
		multipleCNIs, eksOverlayWebhook, unsupportedPlatform, talosSettings, kernelTooOld, ipFamilyMismatch, mtuMismatch,

		removedValue, hubbleChain, operatorReplicas,
		nativeRoutingCIDR, routingConflict, nativeNoRoutes, dsrTunnel, chainingSettings,
		needsKPR, featureDisabled, egressGatewayPrereqs, needsHostRouting, ipsecPrereqs,
		multiPoolMasquerade, podPoolUnresolved, podPoolUnused,
		lbNoAddress, lbNotAnnounced, l2LocalTraffic, l2ClientQPS, bgpDangling, bgpDuplicatePeer, clusterMeshIdentity,

		calicoNeedsBGP, calicoPoolInvalid, calicoTierFallthrough, calicoOnVPCCNI,
		vpcEnvInvalid, vpcENIConfig, vpcPrefixNotNitro, vpcPodSG,

		twoPolicyEngines, policyNotEnforced, policyInvalid,
		egressWithoutDNS, egressWithoutAPIServer, fqdnWithoutDNSRule, l7Shadowed, cidrSelectsPods, policyServicePort,
	}
}

// ofCilium adapts a rule's function to run for each installation of Cilium.
func ofCilium(run func(*rule.Pass, cilium.Install)) func(*rule.Pass) {
	return func(p *rule.Pass) {
		for _, c := range cilium.Of(p.Input) {
			run(p, c)
		}
	}
}

// ofCalico is the same for Calico.
func ofCalico(run func(*rule.Pass, calico.Install)) func(*rule.Pass) {
	return func(p *rule.Pass) {
		for _, c := range calico.Of(p.Input) {
			run(p, c)
		}
	}
}

func related(at rule.Location, message string) []rule.Related {
	return []rule.Related{at.Note(message)}
}

// andMore ends a sentence about the first of several things.
func andMore(count int) string {
	if count <= 1 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count-1)
}

package istio

import (
	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/need"
)

func (i installation) adaptations(s *corbel.Scope, release corbel.Release) []corbel.Adaptation {
	adaptations := forMirror(s.Mirror(), release)
	for _, member := range corbel.Demands[joining](s) {
		adaptations = append(adaptations, member.Need.adaptations(member.By, i.mode, release.Chart)...)
	}
	platform := map[corbel.Distribution]Platform{corbel.GKE: GKE, corbel.K3s: K3s}[s.Facts().Distribution]
	if platform == K3s && len(corbel.Offers[need.PodNetwork](s)) > 0 && s.Facts().Network.BuiltInCNI != corbel.Flannel {
		platform = "" // Only k3s's own flannel is in the unusual place.
	}
	ownPaths := fit.Values(release.Values).Has("cniBinDir") || fit.Values(release.Values).Has("platform")
	if platform != "" && (release.Chart == cniChart || release.Chart == ztunnelChart) && !ownPaths {
		adaptations = append(adaptations, corbel.Default("global.platform", platform,
			corbel.Cause{By: "Cluster.Distribution", Why: "its nodes keep their CNI, or admit critical pods, in a way of their own"}))
	}
	return adaptations
}

// forMirror also reaches the proxies that istiod injects, which come from its hub.
// It cannot reach the BusyBox image that the grpc-simple template spells out.
func forMirror(mirror corbel.Mirror, release corbel.Release) []corbel.Adaptation {
	var adaptations []corbel.Adaptation
	if mirror.Registry != "" && release.Chart != baseChart {
		adaptations = append(adaptations, corbel.Default("global.hub", mirror.Image("docker.io/istio"), mirror.Cause()))
	}
	if len(mirror.PullSecrets) > 0 {
		adaptations = append(adaptations, corbel.Default("global.imagePullSecrets", mirror.PullSecrets, mirror.Cause()))
	}
	return adaptations
}

// admitAgents lifts the Pod Security level that Talos enforces everywhere but in kube-system.
func (i installation) admitAgents(s *corbel.Scope) error {
	if !i.withCNI || s.Facts().Distribution != corbel.Talos || i.agentNamespace() == "kube-system" {
		return nil
	}
	return s.Add(labelled(i.agentNamespace(), nil), corbel.Default("metadata.labels[pod-security.kubernetes.io/enforce]", "privileged",
		corbel.Cause{By: "Cluster.Distribution", Why: "Talos enforces the baseline level, which refuses Istio's agents"}).Widening())
}

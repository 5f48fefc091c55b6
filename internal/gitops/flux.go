package gitops

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Flux's kinds.
var (
	HelmRelease    = schema.GroupVersionKind{Group: "helm.toolkit.fluxcd.io", Version: "v2", Kind: "HelmRelease"}
	Kustomization  = schema.GroupVersionKind{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Kind: "Kustomization"}
	HelmRepository = schema.GroupVersionKind{Group: "source.toolkit.fluxcd.io", Version: "v1", Kind: "HelmRepository"}
	OCIRepository  = HelmRepository.GroupVersion().WithKind("OCIRepository")
	GitRepository  = HelmRepository.GroupVersion().WithKind("GitRepository")
)

// Flux's annotations, which it also takes as labels. Each is set to [Disabled].
const (
	FluxPrune      = "kustomize.toolkit.fluxcd.io/prune"
	FluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"
	Disabled       = "disabled"
)

// FluxRepository returns the spec of the HelmRepository that holds a release's chart.
func FluxRepository(r corbel.Release) (tree.Map, error) {
	address, isOCI, err := repositoryOf(r)
	spec := tree.Map{"url": address, "interval": "1h"}
	if isOCI {
		// An OCIRepository would add a digest to the chart's version, which charts put in labels and image tags.
		spec["type"] = "oci"
	}
	return spec, err
}

// FluxRelease returns the spec of a HelmRelease whose HelmRepository is beside it.
// Helm knows the release by the same name and namespace as if corbel had installed it.
func FluxRelease(r corbel.Release, repository string) tree.Map {
	action := func() tree.Map {
		// Flux's default for an upgrade leaves the CRDs as they were, and its default for a failure gives up.
		return tree.Map{"crds": "CreateReplace", "strategy": tree.Map{"name": "RetryOnFailure"}}
	}
	spec := tree.Map{
		"interval": "10m", "timeout": "10m",
		"releaseName": r.Name, "targetNamespace": r.Namespace, "storageNamespace": r.Namespace,
		"chart": tree.Map{"spec": tree.Map{
			"chart": r.Chart, "version": r.Version, "sourceRef": tree.Map{"kind": HelmRepository.Kind, "name": repository},
		}},
		"install": action(), "upgrade": action(),
	}
	if len(r.Values) > 0 {
		spec["values"] = tree.Map(r.Values)
	}
	return spec
}

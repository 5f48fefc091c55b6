package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Flux is a Kustomization for each release, each manifest, and the objects of each
// kind in each namespace, ordered by dependsOn. Have Flux apply the folder itself.
type Flux struct {
	// Path is the folder's place in the repository, such as "clusters/prod/platform". Empty means the root.
	Path string
	// Source is the name of the GitRepository, in Namespace. Empty means "flux-system".
	Source string
	// SourceKind is what Source names. Zero means a GitRepository.
	SourceKind FluxSourceKind
	// Namespace holds the Kustomizations and HelmReleases. Empty means the bundle's own, or else "flux-system".
	Namespace string
	// KubeconfigSecret names a Secret in Namespace that leads to the cluster, if Flux runs on
	// a hub. Every name then starts with the cluster's.
	KubeconfigSecret string
	// ServiceAccount is whose rights Flux uses. Empty means its own.
	ServiceAccount string
	// SOPSKeys names the Secret in Namespace with the keys by which Flux decrypts what you have encrypted.
	SOPSKeys string

	_ grow.Room
}

// A FluxSourceKind is a kind of source that a Kustomization reads.
type FluxSourceKind string

// The kinds of source.
const (
	GitRepository FluxSourceKind = "GitRepository"
	OCIRepository FluxSourceKind = "OCIRepository"
	Bucket        FluxSourceKind = "Bucket"
)

const (
	fluxSystem = "flux-system"
	// keptInCharts are the kinds that an uninstall must leave, as it does under corbel.
	keptInCharts = "CustomResourceDefinition|Namespace|PersistentVolume|PersistentVolumeClaim"
	helmPolicy   = "helm.sh/resource-policy"
)

func (f Flux) validate() error {
	var errs valid.Errors
	if !inRepository(f.Path) {
		errs.Invalid(field.NewPath("Path"), f.Path, `write it from the repository's root, such as "clusters/prod/platform"`)
	}
	errs.OptionalName(field.NewPath("Source"), f.Source)
	valid.OneOf(&errs, field.NewPath("SourceKind"), f.SourceKind, GitRepository, OCIRepository, Bucket)
	errs.OptionalLabel(field.NewPath("Namespace"), f.Namespace)
	errs.OptionalName(field.NewPath("KubeconfigSecret"), f.KubeconfigSecret)
	errs.OptionalName(field.NewPath("ServiceAccount"), f.ServiceAccount)
	errs.OptionalName(field.NewPath("SOPSKeys"), f.SOPSKeys)
	return errs.Err()
}

type fluxExport struct {
	*export
	layout Flux
	stages []*stage.Stage
}

func (f Flux) write(e *export) {
	f.Namespace = cmp.Or(f.Namespace, e.Namespace, fluxSystem)
	x := fluxExport{e, f, e.Stages(nil)}
	var kustomizations []tree.Map
	for _, s := range x.stages {
		switch s.Sort {
		case stage.Releases:
			x.addGuarded(s, x.release(s)...)
		case stage.Manifests:
			e.addManifest(s, tree.Map{gitops.FluxSubstitute: gitops.Disabled}, tree.Map{gitops.FluxPrune: gitops.Disabled})
		default:
			x.addGuarded(s, documentsOf(s)...)
		}
		kustomizations = append(kustomizations, x.kustomization(s))
	}
	e.add("stages.yaml", kustomizations...)
	e.add(kustomizationFile, kustomization("stages.yaml"))
	// Flux would find that kustomization in place of its own objects, and prune itself.
	e.folder.notBeside = path.Join(fluxSystem, "gotk-sync.yaml")
}

func (x fluxExport) named(parts ...string) string {
	return x.name(x.layout.KubeconfigSecret != "", parts...)
}

func (x fluxExport) addGuarded(s *stage.Stage, documents ...tree.Map) {
	for i, document := range documents {
		if s.Items[min(i, len(s.Items)-1)].Retained {
			annotate(document, gitops.FluxPrune, gitops.Disabled)
		}
		escapeForFlux(document)
	}
	x.add(path.Join(folderOf(s), objectsFile), documents...)
}

// escapeForFlux keeps ${...} as it is. Doubling the dollar would be right only while a parent has substitution on.
func escapeForFlux(document tree.Map) {
	if strings.Contains(tree.Format(document), "${") {
		annotate(document, gitops.FluxSubstitute, gitops.Disabled)
	}
}

func (x fluxExport) kustomization(s *stage.Stage) tree.Map {
	spec := tree.Map{
		"interval": "10m", "retryInterval": "1m", "timeout": "10m", "prune": true,
		// A claim may bind only once a pod uses it, and the pod comes after.
		"wait":      !stage.IsClaim(s.Items[0]),
		"path":      "./" + path.Join(x.layout.Path, folderOf(s)),
		"sourceRef": tree.Map{"kind": string(cmp.Or(x.layout.SourceKind, GitRepository)), "name": cmp.Or(x.layout.Source, fluxSystem)},
	}
	x.dependOn(spec, s.After, func(first *stage.Stage) string { return x.named(first.Sort, first.Name) })
	x.aim(spec, s.Sort != stage.Releases)
	if x.layout.SOPSKeys != "" {
		spec["decryption"] = tree.Map{"provider": "sops", "secretRef": tree.Map{"name": x.layout.SOPSKeys}}
	}
	return newObject(gitops.Kustomization, x.layout.Namespace, x.named(s.Sort, s.Name), spec)
}

func (x fluxExport) release(s *stage.Stage) []tree.Map {
	release, name := *s.Items[0].Release, x.named(s.Name)
	repository, err := gitops.FluxRepository(release)
	x.fail(release.Ref(), err)
	spec := gitops.FluxRelease(release, name)
	if x.LacksNamespace(release) {
		tree.Set(spec, []string{"install", "createNamespace"}, true)
	}
	spec["postRenderers"] = listOf(tree.Map{"kustomize": tree.Map{"patches": listOf(x.annotating(keptInCharts, tree.Map{helmPolicy: "keep"}))}})

	earlier := slices.DeleteFunc(slices.Clone(x.stages), func(other *stage.Stage) bool { return other.Sort != stage.Releases || !s.Follows(other) })
	nearest := slices.DeleteFunc(slices.Clone(earlier), func(first *stage.Stage) bool {
		return slices.ContainsFunc(earlier, func(other *stage.Stage) bool { return other.Follows(first) })
	})
	x.dependOn(spec, nearest, func(first *stage.Stage) string { return x.named(first.Name) })
	x.aim(spec, true)
	return []tree.Map{newObject(gitops.HelmRepository, x.layout.Namespace, name, repository), newObject(gitops.HelmRelease, x.layout.Namespace, name, spec)}
}

func (fluxExport) dependOn(spec tree.Map, firsts []*stage.Stage, nameOf func(*stage.Stage) string) {
	for _, first := range firsts {
		spec["dependsOn"] = append(tree.As[[]any](spec, "dependsOn"), tree.Map{"name": nameOf(first)})
	}
}

// aim says where, and as whom, an object's content is applied. A HelmRelease itself stays on the hub.
func (x fluxExport) aim(spec tree.Map, atCluster bool) {
	onHub := x.layout.KubeconfigSecret != ""
	if onHub && atCluster {
		spec["kubeConfig"] = tree.Map{"secretRef": tree.Map{"name": x.layout.KubeconfigSecret}}
	}
	if x.layout.ServiceAccount != "" {
		spec["serviceAccountName"] = x.layout.ServiceAccount
	}
}

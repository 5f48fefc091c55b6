package manifest

import (
	"path"
	"strings"

	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/retention"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

const (
	kustomizationFile = "kustomization.yaml"
	objectsFile       = "objects.yaml"
	// versionAnnotation is on the kustomization that stands for a manifest.
	versionAnnotation = format.Group + "/version"
	everyKind         = ".*"
)

func kustomization(resources ...string) tree.Map {
	return tree.Map{"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": listOf(resources...)}
}

// addManifest has kustomize download a manifest, and annotate all of its objects, then those that are retained.
func (e *export) addManifest(s *stage.Stage, all, retained tree.Map) {
	item := s.Items[0]
	kinds := retention.KindPattern()
	if item.Retained {
		kinds = everyKind
	}
	file := kustomization(item.Manifest.Source.String())
	file["metadata"] = tree.Map{"name": item.Manifest.Name, "annotations": tree.Map{versionAnnotation: item.Manifest.Version}}
	file["patches"] = listOf(e.annotating(everyKind, all), e.annotating(kinds, retained))
	e.add(path.Join(folderOf(s), kustomizationFile), file)
}

// annotating returns a kustomize patch. Unlike commonAnnotations, it leaves pod templates alone.
func (e *export) annotating(kinds string, annotations tree.Map) tree.Map {
	var patch strings.Builder
	e.errs = append(e.errs, yamldoc.Encode(&patch, tree.Map{"apiVersion": "v1", "kind": "Any", "metadata": tree.Map{"name": "any", "annotations": annotations}}))
	return tree.Map{"target": tree.Map{"kind": kinds}, "patch": patch.String()}
}

func listOf[T any](items ...T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

package sveltos

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// setCharts returns the text of what it set.
func setCharts(s gitops.Spec, releases []corbel.Release, mirror corbel.Mirror) string {
	var charts []any
	for i, release := range releases {
		release = s.Published(field.NewPath("Releases").Index(i), gitops.Mirrored(mirror, release))
		release.Values = quoteNames(release.Values)
		chart, _ := gitops.SveltosChart(release) // The spec has noted a wrong source.
		charts = append(charts, gitops.Rewrite(chart, asTemplate))
	}
	s.Optional("helmCharts", charts)
	return tree.Format(charts)
}

// documents renders blocks as YAML whose only template actions are the names of an event.
func documents(s gitops.Spec, at *field.Path, blocks []corbel.Block, mirror corbel.Mirror) string {
	if len(blocks) == 0 {
		return ""
	}
	b, err := corbel.Cluster{Name: "managed", Mirror: mirror, Blocks: blocks}.Render()
	if err != nil {
		s.Invalid(at, field.OmitValueType{}, "%v", err)
		return ""
	}
	for _, release := range b.Releases {
		s.Invalid(at, release.Ref().String(), "is no object; list the block's Release under Releases")
	}
	if len(b.Manifests)+len(b.Amendments)+len(b.NodeFiles)+len(b.Deferred) > 0 {
		s.Invalid(at, field.OmitValueType{}, "Sveltos cannot deliver a manifest, an amendment, a node's file or a deferred value; give only objects")
	}
	var texts []string
	for _, object := range b.Objects {
		ref := object.Ref()
		if ref.GroupKind() == gvk.Secret {
			s.Invalid(at, ref.String(), "would be stored in a ConfigMap; make it on the cluster, and refer to it by name")
		}
		// Sveltos creates a missing namespace. One that it was given it would own, and withdraw.
		if ref.GroupKind() == gvk.Namespace && slices.ContainsFunc(b.Derivations, func(d corbel.Derivation) bool { return d.FieldRef == corbel.FieldRef{Of: ref} }) {
			continue
		}
		text, err := yamldoc.Untemplated(quoteNames(object.Object))
		if err != nil {
			s.Invalid(at, ref.String(), "cannot be written as YAML: %v", err)
		}
		texts = append(texts, asTemplate(text))
	}
	return strings.Join(texts, "---\n")
}

// attach refers to a ConfigMap with some text, and returns it. For no text there is none.
func attach(s gitops.Spec, namespace, name, text string) []*unstructured.Unstructured {
	if text == "" {
		return nil
	}
	if len(text) > corev1.MaxSecretSize {
		s.Invalid(field.NewPath("Blocks"), field.OmitValueType{}, "they render %d bytes, and a ConfigMap holds 1 MiB; split them", len(text))
	}
	s.Set("policyRefs", []tree.Map{{"kind": "ConfigMap", "namespace": namespace, "name": name}})
	return []*unstructured.Unstructured{{Object: tree.Map{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": tree.Map{"namespace": namespace, "name": name}, "data": tree.Map{"objects.yaml": text},
	}}}
}

package manifest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/checkout"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

func (a *assembly) readFlux(objects []*object) {
	releases, byRef := indexOf(objects, gitops.HelmRelease.Group, gitops.HelmRelease.Kind)
	if len(releases) == 0 {
		return
	}
	_, sources := indexOf(objects, gitops.HelmRepository.Group, gitops.HelmRepository.Kind, gitops.OCIRepository.Kind, "HelmChart")
	_, holders := indexOf(objects, "", "ConfigMap", "Secret")
	for _, o := range releases {
		o.consumed = true
		release := fluxIdentity(o)
		release.Chart, release.Version, release.Source = fluxChart(o, sources)
		p := a.addRelease(o.item, release, a.fluxValues(o, holders))
		p.target = cmp.Or(checkout.FluxTarget(o.doc.At("spec")), p.target)

		for _, dependency := range o.doc.At("spec.dependsOn").Items() {
			if first := byRef[fluxRef(o, o.Ref().Group, o.GetKind(), dependency)]; first != nil {
				a.Edges = append(a.Edges, corbel.Edge{First: fluxIdentity(first).Ref(), Then: release.Ref(), Why: "dependsOn"})
			}
		}
	}
}

// fluxValues lays whole files under spec.values, and each targetPath over it.
func (a *assembly) fluxValues(o *object, holders map[corbel.Ref]*object) *layers {
	values := &layers{carrier: o.doc}
	if len(o.doc.At("spec.chart.spec.valuesFiles").Items()) > 0 {
		values.hide("", true, "it takes values from files in the chart's source")
	}
	read := func(from yamldoc.Document) (text yamldoc.Document, why string) {
		holder := holders[corbel.Ref{Kind: from.Text("kind"), Namespace: o.GetNamespace(), Name: from.Text("name")}]
		if holder != nil {
			text = checkout.DataOf(holder.doc, cmp.Or(from.Text("valuesKey"), "values.yaml"))
		}
		if text.Value == nil || checkout.IsEncrypted(text.Text("")) {
			why = "it takes values from " + from.Text("kind") + " " + from.Text("name")
		}
		return text, why
	}
	targeted := func(from yamldoc.Document) bool { return from.Text("targetPath") != "" }
	for _, from := range slices.DeleteFunc(o.doc.At("spec.valuesFrom").Items(), targeted) {
		if text, unreadable := read(from); unreadable != "" {
			values.hideEarlier(unreadable)
		} else if from.Text("kind") == "Secret" {
			a.errs = append(a.errs, values.addSecret(text, from.Text("name")))
		} else {
			a.errs = append(a.errs, values.add(text))
		}
	}
	a.errs = append(a.errs, values.add(o.doc.At("spec.values")))
	for _, from := range o.doc.At("spec.valuesFrom").Items() {
		switch text, unreadable := read(from); {
		case !targeted(from):
		case unreadable != "" || from.Text("kind") == "Secret": // It would show up in findings, under any key.
			target, _ := setKeySteps(from.Text("targetPath"))
			values.hide(tree.Join(target...), false, "it takes values from "+from.Text("kind")+" "+from.Text("name"))
		default:
			values.set(from.Text("targetPath"), text, false)
		}
	}
	if slices.ContainsFunc(o.doc.At("spec.postRenderers").Items(), changesMoreThanRetention) {
		values.hide("postRenderers", false, "Flux patches what the chart renders")
	}
	values.hideUnknown(o.item, "spec.values")
	return values
}

// changesMoreThanRetention is false for the post-renderer that an export writes.
func changesMoreThanRetention(renderer yamldoc.Document) bool {
	return len(tree.As[tree.Map](renderer.Value, "kustomize")) != 1 || len(renderer.At("kustomize.patches").Items()) != 1 ||
		renderer.Text("kustomize.patches[0].target.kind") != keptInCharts
}

func fluxIdentity(o *object) corbel.Release {
	target := o.text("spec.targetNamespace")
	name := cmp.Or(o.text("spec.releaseName"), strings.TrimPrefix(target+"-"+o.GetName(), "-"))
	const helmLimit, kept = 53, 40
	if len(name) > helmLimit {
		name = fmt.Sprintf("%s-%.6x", name[:kept], sha256.Sum256([]byte(name)))
	}
	return corbel.Release{Name: name, Namespace: cmp.Or(target, o.GetNamespace())}
}

func fluxRef(from *object, group, kind string, ref yamldoc.Document) corbel.Ref {
	return corbel.Ref{Group: group, Kind: kind, Namespace: cmp.Or(ref.Text("namespace"), from.GetNamespace()), Name: ref.Text("name")}
}

func fluxChart(o *object, sources map[corbel.Ref]*object) (chart, version string, source corbel.Source) {
	find := func(from *object, ref yamldoc.Document) *object {
		found := sources[fluxRef(from, gitops.HelmRepository.Group, ref.Text("kind"), ref)]
		if found != nil {
			found.consumed = true
		}
		return found
	}
	owner, spec := o, o.doc.At("spec.chart.spec")
	if ref := o.doc.At("spec.chartRef"); ref.Value != nil {
		switch owner = find(o, ref); {
		case owner == nil:
			return "", "", nil
		case owner.GetKind() == gitops.OCIRepository.Kind:
			address, chart := splitChart(owner.text("spec.url"))
			return chart, cmp.Or(owner.text("spec.ref.semver"), owner.text("spec.ref.tag")), repositoryAt(address)
		}
		spec = owner.doc.At("spec")
	}
	if repository := find(owner, spec.At("sourceRef")); repository != nil {
		source = repositoryAt(repository.text("spec.url"))
	}
	_, chart = splitChart(spec.Text("chart"))
	return chart, spec.Text("version"), source
}

package manifest

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/checkout"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// addInflated reads an entry of a kustomization's helmCharts as a release.
func (a *assembly) addInflated(item *checkout.Item) {
	entry, chart := item.Doc, item.Chart
	values := layers{carrier: entry}
	addFile := func(reference string) {
		a.addValuesFile(&values, a.checkout.Load(chart.Dir, reference), reference, false)
	}
	addInline := func() { a.errs = append(a.errs, values.add(entry.At("valuesInline"))) }
	merge := entry.Text("valuesMerge")
	if merge == "merge" {
		addInline()
	}
	if file := entry.Text("valuesFile"); file != "" && (merge != "replace" || entry.At("valuesInline").Value == nil) {
		addFile(file)
	}
	if merge != "merge" {
		addInline()
	}
	for _, file := range entry.At("additionalValuesFiles").Items() {
		addFile(file.Text(""))
	}
	if item.Altered {
		values.hide("postRenderers", false, "kustomize patches what the chart renders")
	}
	release := corbel.Release{
		Name: cmp.Or(entry.Text("releaseName"), entry.Text("name")), Namespace: cmp.Or(entry.Text("namespace"), chart.Namespace, item.Namespace),
		Chart: entry.Text("name"), Version: entry.Text("version"), Source: repositoryAt(entry.Text("repo")),
	}
	if release.Source == nil {
		release.Source = corbel.Dir(filepath.Join(chart.Dir, chart.Home, release.Chart))
	}
	a.addRelease(item, release, &values)
}

var (
	gatewayAPIRelease = regexp.MustCompile(`/gateway-api/releases/download/(v\d[^/]*)/`)
	versionInAddress  = regexp.MustCompile(`[/=](v?\d+\.\d+\.\d+[\w.+-]*)`)
)

// addRemote reads what a kustomization names and was not opened as a manifest, so that no rule misses what it may hold.
func (a *assembly) addRemote(item *checkout.Item) {
	address, in := redact.URLs(item.Remote.Address), item.Remote.In.Doc
	at := item.Doc.Locate("")
	manifest := &corbel.Manifest{Name: stage.Name(cmp.Or(address, corbel.Position(at).String())), Origin: corbel.Origin{Locator: locator{item.Doc}}}
	if address != "" {
		manifest.Source = corbel.URL(address)
	}
	if match := versionInAddress.FindStringSubmatch(address); match != nil {
		manifest.Version = strings.TrimPrefix(match[1], "v")
	}
	// Of an address that has one kind's CRD, nothing can be told about the rest.
	if gatewayAPIRelease.MatchString(address) {
		manifest.Name = "gateway-api"
	}
	p := &part{manifest: manifest, item: item, target: item.Target}
	switch version := in.Under("metadata", "annotations", versionAnnotation).Text(""); {
	case version != "":
		manifest.Name, manifest.Version = in.Text("metadata.name"), version
	case item.Altered || !strings.HasPrefix(address, "http") || !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(address)):
		p.unknown = []corbel.Unknown{{Why: "only kustomize itself can open or change it"}}
	}
	a.parts = append(a.parts, p)
}

// annotated returns the document whose annotations give a part its wave and its prune guard.
// For a manifest, it is what its kustomization's patches give all of its objects.
func (p *part) annotated() yamldoc.Document {
	if p.manifest == nil {
		return p.item.Doc
	}
	var all tree.Map
	for _, patch := range p.item.Remote.In.Doc.At("patches").Items() {
		if patch.Text("target.kind") == everyKind {
			doc, _ := patch.At("patch").Embedded() // The build has reported what is malformed.
			all = tree.Overlay(all, tree.As[tree.Map](doc.Value))
		}
	}
	return p.item.Doc.With(all)
}

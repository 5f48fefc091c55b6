package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/checkout"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

func (a *assembly) readArgo(objects []*object) {
	applications, _ := indexOf(objects, gitops.Application.Group, gitops.Application.Kind)
	for _, o := range applications {
		sources := checkout.ArgoSources(o.doc)
		// An Application that also deploys a folder from elsewhere still needs Argo CD.
		o.consumed = o.consumed || slices.ContainsFunc(sources, checkout.IsArgoChart) &&
			!slices.ContainsFunc(sources, func(s yamldoc.Document) bool { return !checkout.IsArgoChart(s) && s.Text("path") != "" })
		for i, source := range sources {
			field := "spec.source"
			if o.doc.At("spec.sources[0]").Value != nil {
				field = tree.Join("spec", "sources", strconv.Itoa(i))
			}
			if checkout.IsArgoChart(source) {
				address, chart := splitChart(strings.TrimSuffix(source.Text("repoURL"), "/") + "/" + source.Text("chart"))
				release := corbel.Release{Chart: chart, Version: source.Text("targetRevision"), Source: repositoryAt(address)}
				a.addArgoRelease(o, source, release, a.argoValues(o, field, ""))
			} else if dir := a.checkout.ArgoFolder(o.item, source); dir != "" {
				a.addArgoFolder(o, field, dir)
			}
		}
	}
}

func (a *assembly) addArgoRelease(o *object, source yamldoc.Document, release corbel.Release, values *layers) {
	release.Name = cmp.Or(source.Text("helm.releaseName"), o.GetName())
	release.Namespace = cmp.Or(source.Text("helm.namespace"), o.text("spec.destination.namespace"))
	p := a.addRelease(o.item, release, values)
	p.existing, p.target = !o.consumed, cmp.Or(checkout.ArgoTarget(o.doc), p.target)
}

// addArgoFolder reads a chart that is in the repository. One that only wraps another, as many do, is read as that other.
func (a *assembly) addArgoFolder(o *object, field, dir string) {
	file := a.checkout.Load(dir, "Chart.yaml")
	if file == nil || len(file.Documents) == 0 {
		return
	}
	chart, values := file.Documents[0], a.argoValues(o, field, dir)
	release := corbel.Release{Chart: chart.Text("name"), Version: chart.Text("version"), Source: corbel.Dir(dir)}
	if dependencies := chart.At("dependencies").Items(); len(dependencies) == 1 && dependencies[0].Text("condition") == "" {
		wrapped := dependencies[0]
		release = corbel.Release{Chart: wrapped.Text("name"), Version: wrapped.Text("version"), Source: repositoryAt(wrapped.Text("repository"))}
		values.narrow(cmp.Or(wrapped.Text("alias"), wrapped.Text("name")))
	} else { // Its name may be that of a chart whose keys are known, and its own are not those.
		values.hide("", false, "its chart is a folder of the repository")
	}
	a.addArgoRelease(o, o.doc.At(field), release, values)
}

// argoValues lays on a source's values, weakest first. Dir is the chart's folder, if it is in the repository.
func (a *assembly) argoValues(o *object, field, dir string) *layers {
	helm, values := o.doc.At(field).At("helm"), &layers{carrier: o.doc}
	if dir != "" {
		a.addValuesFile(values, a.checkout.Load(dir, "values.yaml"), "", true)
	}
	for _, entry := range helm.At("valueFiles").Items() {
		file, searched := a.argoFile(o, dir, entry.Text(""))
		a.addValuesFile(values, file, entry.Text(""), searched && tree.As[bool](helm.Value, "ignoreMissingValueFiles"))
	}
	inline := "valuesObject" // Argo CD ignores values when it has this.
	if helm.At(inline).Value == nil {
		inline = "values"
	}
	if text, isText := helm.At(inline).Value.(string); !isText || !o.item.Generated || !strings.Contains(text, "{{") {
		a.errs = append(a.errs, values.add(helm.At(inline)))
	}
	values.hideUnknown(o.item, field+".helm."+inline)
	for _, parameter := range helm.At("parameters").Items() {
		if value := parameter.Text("value"); strings.Contains(value, "$ARGOCD_") || o.item.Generated && strings.Contains(value, "{{") {
			steps, _ := setKeySteps(parameter.Text("name"))
			values.hide(tree.Join(steps...), false, "Argo CD fills it in")
			continue
		}
		values.set(parameter.Text("name"), parameter.At("value"), tree.As[bool](parameter.Value, "forceString"))
	}
	for _, parameter := range helm.At("fileParameters").Items() {
		steps, _ := setKeySteps(parameter.Text("name"))
		values.hide(tree.Join(steps...), false, "it comes from the file "+parameter.Text("path"))
	}
	return values
}

// argoFile finds an entry of valueFiles. Searched says that the folder which would hold it is here.
func (a *assembly) argoFile(o *object, chartDir, entry string) (file *files.File, searched bool) {
	dir, name := chartDir, entry
	switch _, fromRoot, _ := strings.Cut(entry, "/"); {
	case strings.Contains(entry, "{{") || strings.Contains(entry, "://") || strings.Contains(entry, "*"):
		return nil, false
	case strings.HasPrefix(entry, "$") || strings.HasPrefix(entry, "/") && chartDir != "":
		if found := a.checkout.Resolve(o.item, fromRoot); found != "" {
			return a.checkout.Load(filepath.Split(found)), true
		}
		return nil, filepath.Dir(fromRoot) != "." && a.checkout.Resolve(o.item, filepath.Dir(fromRoot)) != ""
	case dir == "":
		return nil, false
	}
	return a.checkout.Load(dir, name), true
}

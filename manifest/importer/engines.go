package importer

import (
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gitops"
)

// isEngines reports whether an object is one of those that the reader follows.
func isEngines(ref corbel.Ref) bool {
	switch ref.Group {
	case gitops.Application.Group:
		return ref.Kind == gitops.Application.Kind
	case gitops.HelmRelease.Group, gitops.HelmRepository.Group, gitops.Kustomization.Group, "helm.cattle.io":
		return true
	}
	return false
}

// isGenerated reports whether something is existing in the bundle only because an ApplicationSet or a ResourceSet brings it.
func (j *job) isGenerated(origin corbel.Origin) bool {
	return (origin.AppliedBy != (corbel.Ref{}) || origin.Carrier.GroupKind() == gitops.Application.GroupKind()) &&
		(origin.Carrier == (corbel.Ref{}) || !slices.ContainsFunc(j.in.Objects, func(o corbel.Object) bool { return o.Ref() == origin.Carrier }))
}

// replaceEngines accounts for the objects whose work the program takes over, so that nothing has two owners.
func (j *job) replaceEngines(engines []*item) {
	leads := map[corbel.Ref]bool{}
	for _, it := range slices.Concat(j.items, engines) {
		leads[it.origin.AppliedBy], leads[it.origin.Carrier] = true, true
	}
	var kinds []string
	applicationsIn := map[string]bool{}
	for _, it := range engines {
		if kinds = append(kinds, it.ref.Kind); !it.is(gitops.Application.GroupKind()) {
			continue
		}
		if applicationsIn[it.origin.Position("").File] = true; !leads[it.ref] {
			j.toDo(it, "", "it is left out, and the input has nothing that it applies; import its source too")
		}
	}
	if slices.Sort(kinds); len(kinds) > 0 {
		j.note(nil, "the objects that only led to charts and folders are left out (%s), with their intervals and retries; render --format writes new ones",
			listed(slices.Compact(kinds)))
	}
	for _, it := range j.items {
		if it.state == installed && (it.ref.Kind == "ResourceSet" && leads[it.ref] || it.ref.Kind == "ApplicationSet" && applicationsIn[it.origin.Position("").File]) {
			it.state = omitted
			j.toDo(it, "", "it is left out, and the program installs what it makes of the input's files; add whatever it makes of other sources")
		}
	}
}

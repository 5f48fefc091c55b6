package argo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A Source is a [Chart] or a [Git] folder.
type Source interface {
	add(gitops.Spec, *field.Path, *sources)
}

// sources are an Application's, as Argo CD writes them.
type sources struct {
	all []fit.Values
	// refs are the repositories that are there only for their files of values.
	refs []Git
}

// Git is a path in a Git repository.
type Git struct {
	// URL is required.
	URL string
	// Revision is a branch, a tag or a commit. Empty means HEAD.
	Revision string
	// Path is a folder of YAML, a kustomization or a chart. Empty means the top.
	Path string
	// Recurse reads the YAML of the folders below too. Argo CD then ignores a kustomization or chart.
	Recurse bool
}

func repository(s gitops.Spec, at *field.Path, address string) string {
	if s.Text(at.Child("URL"), address, "give the repository's address"); gitops.HoldsCredentials(address) {
		s.Invalid(at.Child("URL"), field.OmitValueType{}, "holds credentials; give Argo CD a repository Secret instead")
	}
	return address
}

func (g Git) add(s gitops.Spec, at *field.Path, to *sources) {
	source := fit.Values{"repoURL": repository(s, at, g.URL), "targetRevision": cmp.Or(g.Revision, "HEAD"), "path": cmp.Or(g.Path, ".")}
	source.Optional("directory.recurse", g.Recurse)
	to.all = append(to.all, source)
}

// A Chart is a release that Argo CD renders. Helm keeps no record of it, and a chart's lookup finds nothing.
type Chart struct {
	// Release is required. Its Source is a [corbel.Repository] or [corbel.OCI].
	Release corbel.Release
	// ValueFiles lie under the release's own values, the later over the earlier. Each Path is a file.
	ValueFiles []Git
	// SkipCRDs leaves the chart's crds folder to something else.
	SkipCRDs bool
}

func (c Chart) add(s gitops.Spec, at *field.Path, to *sources) {
	release, judged := c.Release, c.Release
	judged.Name, judged.Namespace = standIn(judged.Name, "a"), standIn(judged.Namespace, "a")
	judged.Chart, judged.Version = standIn(judged.Chart, "a"), standIn(judged.Version, "1.0.0")
	release.Values = s.Published(at.Child("Release"), judged).Values
	var source fit.Values
	source, _ = gitops.ArgoSource(release) // The spec has noted a wrong source.
	source.Optional("helm.skipCrds", c.SkipCRDs)
	var files []string
	for i, file := range c.ValueFiles {
		at := at.Child("ValueFiles").Index(i)
		if s.Text(at.Child("Path"), file.Path, "give the file"); file.Recurse {
			s.Invalid(at.Child("Recurse"), true, "is for a folder; remove it")
		}
		ref := Git{URL: repository(s, at, file.URL), Revision: cmp.Or(file.Revision, "HEAD")}
		if !slices.Contains(to.refs, ref) {
			to.refs = append(to.refs, ref)
		}
		files = append(files, "$"+refName(slices.Index(to.refs, ref))+"/"+strings.TrimPrefix(file.Path, "/"))
	}
	source.Optional("helm.valueFiles", files)
	to.all = append(to.all, source)
}

func refName(index int) string {
	if index == 0 {
		return "values"
	}
	return fmt.Sprint("values", index+1)
}

func (list sources) set(s gitops.Spec) {
	for i, ref := range list.refs {
		list.all = append(list.all, tree.Map{"repoURL": ref.URL, "targetRevision": ref.Revision, "ref": refName(i)})
	}
	if len(list.all) == 1 {
		s.Set("source", list.all[0])
	} else {
		s.Set("sources", list.all)
	}
}

func chartOf(source Source) (Chart, bool) {
	if pointer, isPointer := source.(*Chart); isPointer && pointer != nil {
		return *pointer, true
	}
	chart, isChart := source.(Chart)
	return chart, isChart
}

package argo

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Generator is a [List], [Clusters], [Folders], [Files], [PullRequests], [Matrix] or [Merge].
type Generator interface {
	// set takes the number of generators that it is inside.
	set(s gitops.Spec, at *field.Path, depth int)
}

func generate(s gitops.Spec, at *field.Path, generators []Generator, depth int) []fit.Values {
	const deepest = 2
	if depth > deepest {
		s.Invalid(at, field.OmitValueType{}, "Argo CD nests a Matrix or Merge only once; flatten it")
		return nil
	}
	var all []fit.Values
	for i, generator := range generators {
		if valid.IsNil(generator) {
			s.Required(at.Index(i), "give a generator, such as argo.Clusters")
			continue
		}
		item := s.Part()
		generator.set(item, at.Index(i), depth)
		all = append(all, item.Values)
	}
	return all
}

// A List yields each of its items.
type List []map[string]string

func (l List) set(s gitops.Spec, at *field.Path, _ int) {
	if len(l) == 0 {
		s.Required(at, "list at least one item")
	}
	s.Set("list.elements", l)
}

// Clusters yields name, nameNormalized, server and metadata.labels for those that Argo CD knows.
type Clusters struct {
	// Selector is required. Only [corbel.All] includes Argo CD's own cluster, unless that has a Secret too.
	Selector corbel.Selector
}

func (c Clusters) set(s gitops.Spec, at *field.Path, _ int) {
	s.RequiredSelector(at.Child("Selector"), c.Selector.LabelSelector())
	s.Set("clusters.selector", c.Selector.LabelSelector())
}

// Folders yields path.path and path.basename for folders in Git.
type Folders struct {
	// URL is required. An empty Revision means HEAD.
	URL      string
	Revision string
	// Include and Exclude are patterns, such as "apps/*". Include is required.
	Include []string
	Exclude []string
}

func (f Folders) set(s gitops.Spec, at *field.Path, _ int) {
	setGit(s, at, "directories", Files(f))
}

// Files yields the content of YAML or JSON files in Git, with path.path and path.filename.
type Files struct {
	// URL is required. An empty Revision means HEAD.
	URL      string
	Revision string
	// Include and Exclude are patterns, such as "clusters/*/config.yaml". Include is required.
	Include []string
	Exclude []string
}

func (f Files) set(s gitops.Spec, at *field.Path, _ int) { setGit(s, at, "files", f) }

func setGit(s gitops.Spec, at *field.Path, key string, f Files) {
	if len(f.Include) == 0 {
		s.Required(at.Child("Include"), "give a pattern")
	}
	var paths []tree.Map
	for _, pattern := range f.Include {
		paths = append(paths, tree.Map{"path": pattern})
	}
	for _, pattern := range f.Exclude {
		paths = append(paths, tree.Map{"path": pattern, "exclude": true})
	}
	s.Set("git", tree.Map{"repoURL": repository(s, at, f.URL), "revision": cmp.Or(f.Revision, "HEAD"), key: paths})
}

// PullRequests yields number, branch_slug and head_sha for those open on GitHub.
type PullRequests struct {
	// Owner and Repository are required.
	Owner      string
	Repository string
	// Labels must all be on a pull request. Without any, whoever can open one can deploy.
	Labels []string
	// Secret names one with the key "token", in the set's namespace.
	Secret string
}

func (p PullRequests) set(s gitops.Spec, at *field.Path, _ int) {
	s.Text(at.Child("Owner"), p.Owner, "name the user or organization")
	s.Text(at.Child("Repository"), p.Repository, "name the repository")
	s.Set("pullRequest.github", tree.Map{"owner": p.Owner, "repo": p.Repository})
	s.Optional("pullRequest.github.labels", p.Labels)
	if s.OptionalName(at.Child("Secret"), p.Secret); p.Secret != "" {
		s.Set("pullRequest.github.tokenRef", tree.Map{"secretName": p.Secret, "key": "token"})
	}
}

// A Matrix yields every pairing of two generators. The second may use a [Param] of the first.
type Matrix []Generator

func (m Matrix) set(s gitops.Spec, at *field.Path, depth int) {
	if len(m) != 2 {
		s.Invalid(at, len(m), "give exactly two generators")
	}
	s.Set("matrix.generators", generate(s, at, m, depth+1))
}

// Merge yields what its first generator does, overridden by the later ones where the keys agree.
type Merge struct {
	// Keys are parameters, such as "server". One is required.
	Keys []string
	// Generators must have at least two.
	Generators []Generator
}

func (m Merge) set(s gitops.Spec, at *field.Path, depth int) {
	if len(m.Keys) == 0 {
		s.Required(at.Child("Keys"), "name a parameter, such as server")
	}
	if len(m.Generators) < 2 {
		s.Required(at.Child("Generators"), "give at least two")
	}
	s.Set("merge", tree.Map{"mergeKeys": m.Keys, "generators": generate(s, at.Child("Generators"), m.Generators, depth+1)})
}

// Package checkout reads a repository as its engines would. It builds the kustomizations,
// follows the paths of Flux and Argo CD, and tells the repository's clusters apart.
package checkout

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kustomize"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// An Item is one document, chart or remote resource of a cluster.
type Item struct {
	kustomize.Output
	// AppliedBy is the Kustomization or Application whose path holds it.
	AppliedBy corbel.Ref
	// Target is the cluster that AppliedBy sends it to. Empty means the engine's own.
	Target string
	// Namespace is where AppliedBy puts what states none.
	Namespace string
	// Followed is set for a Kustomization or an Application all of whose paths were read.
	Followed bool
	// Generated is set for what an ApplicationSet brings about.
	Generated bool
	// Suspended is set for what its engine has been told to leave alone.
	Suspended bool
	// Kept says why its engine never prunes it, or is empty.
	Kept string
	// Unknown are its fields whose values cannot be known. Their Of is not set.
	Unknown []corbel.Unknown

	ref corbel.Ref
}

// Ref names the object. It is zero for what is none.
func (i *Item) Ref() corbel.Ref { return i.ref }

func newItem(output kustomize.Output) *Item {
	item := &Item{Output: output}
	item.identify()
	return item
}

func (i *Item) identify() {
	if i.Chart == nil && i.Remote == nil {
		i.ref = refOf(i.Doc)
	}
}

func refOf(doc yamldoc.Document) corbel.Ref { return gvk.NameOf(tree.As[tree.Map](doc.Value)) }

// A Cluster is what one cluster gets.
type Cluster struct {
	// Name is empty if there is only one.
	Name  string
	Items []*Item
}

// A Checkout is what some paths hold.
type Checkout struct {
	Clusters []Cluster
	// PassedOver are the files and folders that add nothing to any cluster.
	PassedOver []string

	files     files.Set
	kustomize kustomize.Loader
	paths     []string
	origins   origins
	// engines are the objects of Flux and Argo CD as they are written, and plain the items of each file that has none.
	engines []*Item
	plain   map[*files.File][]*Item
	builds  map[string]kustomize.Built
	// used are the files that a kustomization names, and unlisted those that it leaves out of its own folder.
	used, unlisted map[string]bool
}

// Read reads files and folders. With the error, which names every fault by file and line, comes all that could be read.
func Read(paths, exclude []string, stdin io.Reader) (*Checkout, error) {
	c := &Checkout{paths: paths, builds: map[string]kustomize.Built{}, used: map[string]bool{}, unlisted: map[string]bool{}}
	c.kustomize.Files = &c.files
	var found []files.Found
	found, c.PassedOver = c.files.Find(paths, stdin)
	for _, path := range exclude {
		realPath := files.RealPath(path)
		found = slices.DeleteFunc(found, func(f files.Found) bool { return files.Within(f.Real, realPath) })
	}
	c.findEngines(found)
	c.origins = originsOf(c.engines)

	var errs []error
	for _, group := range c.partition(c.entries(found)) {
		walk := c.follow(group.entries)
		c.Clusters, errs = append(c.Clusters, Cluster{Name: group.name, Items: walk.items}), append(errs, walk.errs...)
		for realPath := range walk.reached {
			delete(c.unlisted, realPath)
		}
	}
	for _, f := range found {
		switch {
		case f.Err != nil && (f.Named || f.MayBeKubernetes && !c.unlisted[f.Real]):
			errs = append(errs, f.Err)
		case c.unlisted[f.Real] || !c.used[f.Real] && !kustomize.IsFile(f.File) && !slices.ContainsFunc(f.Documents, isObject):
			c.PassedOver = append(c.PassedOver, f.Path)
		}
	}
	return c, Distinct(errs...)
}

func isObject(doc yamldoc.Document) bool {
	apiVersion := doc.Text("apiVersion")
	return apiVersion != "" && doc.Text("kind") != "" && !strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/")
}

// isStored reports whether a file is a rendered bundle, whose objects are to be taken as they stand.
func isStored(f *files.File) bool {
	return f != nil && len(f.Documents) > 0 && refOf(f.Documents[0]).Group == format.Group && refOf(f.Documents[0]).Kind == "Bundle"
}

// Distinct joins errors, each once: clusters that share a file share its faults.
func Distinct(errs ...error) error {
	var kept []error
	seen := map[string]bool{}
	var add func(error)
	add = func(err error) {
		if joined, several := err.(interface{ Unwrap() []error }); several {
			for _, part := range joined.Unwrap() {
				add(part)
			}
		} else if err != nil && !seen[err.Error()] {
			seen[err.Error()], kept = true, append(kept, err)
		}
	}
	for _, err := range errs {
		add(err)
	}
	return errors.Join(kept...)
}

// Load reads a file of the repository, such as a chart's values. It returns nil if there is none.
func (c *Checkout) Load(dir, reference string) *files.File {
	path, err := files.Join(dir, reference)
	if err != nil || !files.Exists(path) {
		return nil
	}
	return c.files.Load(path)
}

// mostAbove is how far above a given path the repository's root is looked for, outside a Git checkout.
const mostAbove = 4

// Resolve finds what an item names from the repository's root. It returns "" if that is not
// here, as when it is in another repository. The root is the first of [Checkout.rootsAbove] that has it.
func (c *Checkout) Resolve(item *Item, reference string) string {
	reference = filepath.Clean(strings.TrimLeft(filepath.FromSlash(reference), `/`))
	if item.File == nil || item.File.Real == "-" || !filepath.IsLocal(reference) {
		return ""
	}
	dir := filepath.Dir(item.File.Path)
	if files.Exists(filepath.Join(dir, format.ExportFile)) { // An export is whole wherever it is put.
		inside := filepath.Join(dir, filepath.Base(filepath.Dir(reference)), filepath.Base(reference))
		if files.IsDir(inside) && strings.Contains(reference, string(filepath.Separator)) {
			return inside
		}
		return dir
	}
	roots := c.rootsAbove(dir)
	if reference == "." {
		return roots[0]
	}
	for _, root := range roots {
		if path, err := files.Join(root, reference); err == nil && files.Exists(path) {
			return path
		}
	}
	return ""
}

// rootsAbove returns the folders that may be the repository's root: from the given one down to dir, then upwards.
func (c *Checkout) rootsAbove(dir string) []string {
	checkout := files.Checkout(dir)
	var inside, above []string
	for at := dir; len(above) < mostAbove || checkout != ""; at = filepath.Join(at, "..") {
		realPath := files.RealPath(at)
		if realPath == filepath.Dir(realPath) && len(inside) > 0 {
			break
		}
		if c.isGiven(realPath) || len(inside) == 0 {
			inside = append([]string{at}, inside...)
		} else {
			above = append(above, at)
		}
		if realPath == checkout || realPath == filepath.Dir(realPath) {
			break
		}
	}
	return slices.Concat(inside, above)
}

func (c *Checkout) isGiven(realPath string) bool {
	return slices.ContainsFunc(c.paths, func(path string) bool { return files.Within(realPath, files.RealPath(path)) })
}

package checkout

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

func isApplication(ref corbel.Ref) bool { return ref.GroupKind() == gitops.Application.GroupKind() }

// ArgoSources returns an Application's sources.
func ArgoSources(application yamldoc.Document) []yamldoc.Document {
	if sources := application.At("spec.sources").Items(); len(sources) > 0 {
		return sources
	}
	return []yamldoc.Document{application.At("spec.source")}
}

// IsArgoChart reports whether a source is a chart in a repository or a registry.
func IsArgoChart(source yamldoc.Document) bool {
	return source.Text("chart") != "" || strings.HasPrefix(source.Text("repoURL"), "oci://") && source.At("helm").Value != nil
}

// ArgoTarget names the cluster that an Application is for, or is "".
func ArgoTarget(application yamldoc.Document) string {
	target := cmp.Or(application.Text("spec.destination.name"), strings.TrimSuffix(application.Text("spec.destination.server"), "/"))
	if target == "in-cluster" || strings.HasPrefix(target, gitops.ArgoInCluster) || strings.Contains(target, "{{") {
		return ""
	}
	return strings.TrimPrefix(target, "https://")
}

// ArgoFolder returns the folder of this repository that a source names, or "".
func (c *Checkout) ArgoFolder(item *Item, source yamldoc.Document) string {
	folder := source.Text("path")
	if folder == "" || IsArgoChart(source) || c.origins.isForeign(item, source.Text("repoURL")) {
		return ""
	}
	dir := c.Resolve(item, folder)
	// Any repository has a root, so it is taken for this one only in an export.
	if !files.IsDir(dir) || path.Clean("/"+folder) == "/" && !files.Exists(filepath.Join(dir, format.ExportFile)) {
		return ""
	}
	return dir
}

func (c *Checkout) argoPointers(item *Item) (pointers []pointer) {
	for _, source := range ArgoSources(item.Doc) {
		dir := c.ArgoFolder(item, source)
		if dir == "" || c.kustomize.In(dir) == nil && (files.Exists(filepath.Join(dir, "Chart.yaml")) || source.At("plugin").Value != nil) {
			continue
		}
		changes := changesIn(source.At("kustomize"), map[string]string{
			"namespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix", "patches": "patches", "components": "components",
			"commonLabels": "commonLabels", "commonAnnotations": "commonAnnotations",
		})
		addOverrides(tree.As[tree.Map](changes.Value), source.At("kustomize"))
		pointers = append(pointers, pointer{
			dir: dir, changes: changes, directory: source.At("directory"), target: ArgoTarget(item.Doc), namespace: item.Doc.Text("spec.destination.namespace"),
		})
	}
	return pointers
}

var imageOverride = regexp.MustCompile(`^(?:([^=]+)=)?(.+?)(?::([^:/@]+))?(?:@(.+))?$`)

// addOverrides adds the images and replicas, which Argo CD writes in a way of its own.
func addOverrides(changes tree.Map, options yamldoc.Document) {
	for _, image := range options.At("images").Items() {
		if parts := imageOverride.FindStringSubmatch(image.Text("")); parts != nil {
			changes["images"] = append(tree.As[[]any](changes, "images"), tree.Map{"name": cmp.Or(parts[1], parts[2]), "newName": parts[2], "newTag": parts[3], "digest": parts[4]})
		}
	}
	for _, replicas := range options.At("replicas").Items() {
		if count, err := strconv.ParseInt(replicas.Text("count"), 10, 32); err == nil {
			changes["replicas"] = append(tree.As[[]any](changes, "replicas"), tree.Map{"name": replicas.Text("name"), "count": count})
		}
	}
}

// followsAll reports whether so many folders are all that an item names.
func (c *Checkout) followsAll(item *Item, followed int) bool {
	return !isApplication(item.ref) || followed == len(slices.DeleteFunc(ArgoSources(item.Doc), func(s yamldoc.Document) bool { return IsArgoChart(s) || s.Text("path") == "" }))
}

func picksOf(directory yamldoc.Document) func(string) bool {
	include, exclude := glob(cmp.Or(directory.Text("include"), "*")), glob(directory.Text("exclude"))
	return func(path string) bool {
		return (tree.As[bool](directory.Value, "recurse") || !strings.Contains(path, "/")) && include.MatchString(path) && !exclude.MatchString(path)
	}
}

// glob reads one of Argo CD's, in which a star also matches a slash.
func glob(pattern string) *regexp.Regexp {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".", `\{`, "(?:", `\}`, ")", ",", "|").Replace(regexp.QuoteMeta(pattern))
	compiled, err := regexp.Compile("^(?:" + expression + ")$")
	if err != nil {
		return regexp.MustCompile("^$")
	}
	return compiled
}

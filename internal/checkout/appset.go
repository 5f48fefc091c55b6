package checkout

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/kustomize"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// mostGenerated bounds the Applications of one set, which a matrix multiplies.
const mostGenerated = 2000

// generate returns an ApplicationSet's Applications. A generator that asks a
// server gives one Application, in which its parameters are unknown.
func (w *walk) generate(set *Item) (applications []*Item) {
	if set.ref.Group != gitops.Application.Group || set.ref.Kind != "ApplicationSet" || isStored(set.File) {
		return nil
	}
	g := generation{walk: w, set: set, goTemplate: tree.As[bool](set.Doc.Value, "spec", "goTemplate")}
	template := set.Doc.At("spec.template")
	for _, generator := range set.Doc.At("spec.generators").Items() {
		for _, parameters := range g.parameters(generator) {
			if len(applications) == mostGenerated {
				return applications
			}
			application := &Item{Output: kustomize.Output{File: set.File}, AppliedBy: set.AppliedBy, Target: set.Target, Generated: true}
			filled := tree.As[tree.Map](g.fill(template.Value, parameters, nil, application))
			application.Doc = template.With(tree.Overlay(filled, tree.Map{
				"apiVersion": gitops.Application.GroupVersion().String(), "kind": gitops.Application.Kind, "metadata": tree.Map{"namespace": set.ref.Namespace},
			}))
			if set.Doc.At("spec.templatePatch").Value != nil || hasTemplate(generator) {
				application.Unknown = append(application.Unknown, corbel.Unknown{Why: "its ApplicationSet patches the template"})
			}
			if strings.Contains(tree.Format(application.Doc.At("spec.destination.name").Value)+application.Doc.Text("spec.destination.server"), "{{") {
				application.Target = selectedBy(generator)
			}
			application.identify()
			applications = append(applications, application)
		}
	}
	return applications
}

// selectedBy names the clusters that a generator asks Argo CD for. Those that are asked for alike are taken for one.
func selectedBy(generator yamldoc.Document) string {
	name := "(each cluster)"
	tree.Walk(generator.Value, func(steps []string, value any) {
		if selector := tree.As[tree.Map](value, "selector"); steps[len(steps)-1] == "clusters" && len(selector) > 0 {
			name = "(clusters " + tree.Format(selector) + ")"
		}
	})
	return name
}

func hasTemplate(generator yamldoc.Document) bool {
	return slices.ContainsFunc(tree.Keys(tree.As[tree.Map](generator.Value)), func(kind string) bool { return generator.Under(kind, "template", "spec").Value != nil })
}

type generation struct {
	*walk
	set        *Item
	goTemplate bool
}

func (g generation) parameters(generator yamldoc.Document) (sets []tree.Map) {
	switch {
	case generator.At("selector").Value != nil:
	case generator.At("list.elements").Value != nil:
		for _, element := range generator.At("list.elements").Items() {
			sets = append(sets, tree.As[tree.Map](element.Value))
		}
		return sets
	case generator.At("git").Value != nil:
		sets = g.fromGit(generator.At("git"))
	case len(generator.At("matrix.generators").Items()) == 2:
		second := generator.At("matrix.generators[1]")
		for _, outer := range g.parameters(generator.At("matrix.generators[0]")) {
			for _, inner := range g.parameters(second.With(g.fill(second.Value, outer, nil, &Item{}))) {
				if sets = append(sets, tree.Overlay(inner, outer)); len(sets) == mostGenerated {
					return sets
				}
			}
		}
	}
	if len(sets) == 0 {
		return []tree.Map{{}}
	}
	return sets
}

func (g generation) fromGit(git yamldoc.Document) (sets []tree.Map) {
	var excluded []string
	for _, rule := range slices.Concat(git.At("directories").Items(), git.At("files").Items()) {
		if tree.As[bool](rule.Value, "exclude") {
			excluded = append(excluded, rule.Text("path"))
		}
	}
	for _, kind := range []string{"directories", "files"} {
		for _, rule := range git.At(kind).Items() {
			root, matches := g.match(rule.Text("path"), kind == "directories")
			for _, match := range matches {
				if slices.ContainsFunc(excluded, func(pattern string) bool { return matchesPath(pattern, match) }) {
					continue
				}
				values := tree.Map{"values": git.At("values").Value}
				if kind == "directories" {
					sets = append(sets, tree.Overlay(values, g.pathParameters(match, "")))
					continue
				}
				for _, doc := range g.files.Load(filepath.Join(root, match)).Documents {
					sets = append(sets, tree.Overlay(tree.Overlay(tree.As[tree.Map](doc.Value), values), g.pathParameters(path.Dir(match), path.Base(match))))
				}
			}
		}
	}
	return sets
}

// match returns the repository's root, and the paths from it that a pattern matches.
func (g generation) match(pattern string, dirs bool) (root string, matches []string) {
	pattern = path.Clean(pattern)
	fixed := path.Dir(pattern[:strings.IndexAny(pattern+"*", "*?[")] + "x")
	start := g.Resolve(g.set, fixed)
	if !files.IsDir(start) {
		return "", nil
	}
	root = start
	if fixed != "." {
		root = filepath.Join(start, strings.Repeat("../", strings.Count(fixed, "/")+1))
	}
	_ = fs.WalkDir(os.DirFS(root), fixed, func(name string, entry fs.DirEntry, _ error) error { // What cannot be listed generates nothing.
		switch {
		case entry == nil:
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case (dirs && entry.IsDir() || !dirs && entry.Type().IsRegular()) && name != "." && matchesPath(pattern, name):
			matches = append(matches, name)
		}
		return nil
	})
	return root, matches
}

func matchesPath(pattern, name string) bool {
	if strings.Contains(pattern, "**") {
		return glob(strings.ReplaceAll(pattern, "**/", "*")).MatchString(name)
	}
	matches, _ := path.Match(path.Clean(pattern), name) // A malformed pattern matches nothing.
	return matches
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

func (g generation) pathParameters(dir, file string) tree.Map {
	normalized := func(name string) string {
		return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
	}
	fields := tree.Map{"basename": path.Base(dir), "basenameNormalized": normalized(path.Base(dir)), "filename": file, "filenameNormalized": normalized(file)}
	var segments []any
	flat := tree.Map{"path": dir}
	for i, segment := range strings.Split(dir, "/") {
		segments, flat["path["+tree.Format(i)+"]"] = append(segments, segment), segment
	}
	if g.goTemplate {
		return tree.Map{"path": tree.Overlay(fields, tree.Map{"path": dir, "segments": segments})}
	}
	for key, value := range fields {
		flat["path."+key] = value
	}
	return flat
}

// fill leaves as it is, and unknown, a text that cannot be rendered here.
func (g generation) fill(node any, parameters tree.Map, steps []string, application *Item) any {
	switch node := node.(type) {
	case tree.Map:
		fields := make(tree.Map, len(node))
		for _, key := range tree.Keys(node) {
			fields[key] = g.fill(node[key], parameters, append(steps, key), application)
		}
		return fields
	case []any:
		list := make([]any, len(node))
		for i, element := range node {
			list[i] = g.fill(element, parameters, append(steps, tree.Format(i)), application)
		}
		return list
	case string:
		text := g.render(node, parameters)
		if strings.Contains(text, "{{") {
			application.Unknown = append(application.Unknown,
				corbel.Unknown{FieldRef: corbel.FieldRef{Path: corbel.Path(tree.Join(steps...))}, Why: "its ApplicationSet fills it in"})
		}
		return text
	}
	return node
}

var (
	argoTemplates = dialect{left: "{{", right: "}}", strict: true}
	// parameter matches one in the syntax that came before Go's templates.
	parameter = regexp.MustCompile(`\{\{\s*([^{}\s]+)\s*\}\}`)
)

func (g generation) render(text string, parameters tree.Map) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	if g.goTemplate {
		rendered, err := argoTemplates.render(text, parameters)
		if err != nil || strings.Contains(rendered, "<no value>") {
			return text
		}
		return rendered
	}
	return parameter.ReplaceAllStringFunc(text, func(match string) string {
		name := parameter.FindStringSubmatch(match)[1]
		value, found := parameters[name]
		if !found {
			value, found = tree.Get(parameters, strings.Split(name, ".")...)
		}
		if !found || tree.TypeOf(value) == "object" || tree.TypeOf(value) == "array" {
			return match
		}
		return fmt.Sprint(value)
	})
}

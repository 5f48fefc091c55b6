package manifest

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Argo is an Application for each release, beside the bundle's objects, all in sync
// waves. Have one Application sync the folder, with retries: given a Repository,
// it is written as root.yaml.
type Argo struct {
	// Repository is the URL of the Git repository that the folder is committed to.
	Repository string
	// Revision is its branch or tag. Empty means HEAD.
	Revision string
	// Path is the folder's place in it. Empty means the root.
	Path string
	// Destination is Argo CD's name for the cluster, if Argo CD runs on a hub. It needs Repository,
	// since the objects then get Applications too. Every name then starts with the cluster's.
	Destination string
	// Namespace is Argo CD's. Empty means "argocd".
	Namespace string
	// Project holds the Applications. Empty means "default".
	Project string
	// HasHealthCheck says that argocd-cm has a health check for Applications, without which no wave waits for
	// a chart. Otherwise the export has a patch that adds one, for you to apply, unless its bundle has Argo CD.
	HasHealthCheck bool

	_ grow.Room
}

const (
	// A kind whose CRD an earlier wave brings cannot be tried beforehand, and a large object does not fit in kubectl's annotation.
	argoAlways = "ServerSideApply=true,SkipDryRunOnMissingResource=true"
	argoGuard  = "Prune=false,Delete=false"
	argoRoot   = "root.yaml"
	argoHealth = "argocd-cm-patch.yaml"
)

func (a Argo) validate() error {
	var errs valid.Errors
	if a.Destination != "" {
		errs.Text(field.NewPath("Repository"), a.Repository, "give the Git repository's URL, from which the hub reads the cluster's objects")
	}
	if _, rest, _ := strings.Cut(a.Repository, "://"); strings.HasPrefix(a.Repository, "http") && strings.Contains(strings.Split(rest, "/")[0], "@") {
		errs.Invalid(field.NewPath("Repository"), field.OmitValueType{}, "holds credentials, which would be committed; give them to Argo CD instead")
	}
	if !inRepository(a.Path) {
		errs.Invalid(field.NewPath("Path"), a.Path, `write it from the repository's root, such as "clusters/prod"`)
	}
	errs.OptionalLabel(field.NewPath("Namespace"), a.Namespace)
	errs.OptionalName(field.NewPath("Project"), a.Project)
	return errs.Err()
}

type argoExport struct {
	*export
	layout Argo
}

func (a Argo) write(e *export) {
	a.Namespace = cmp.Or(a.Namespace, "argocd")
	x := argoExport{e, a}
	stages := e.Stages(stage.IsLate)
	waves := stage.Waves(stages)
	var resources []string
	var applications []tree.Map
	for _, s := range stages {
		resource := x.addStage(s, waves[s])
		if a.Destination == "" || s.Sort == stage.Releases {
			resources = append(resources, resource)
			continue
		}
		application := x.application(x.name(true, s.Sort, s.Name), x.folderSource(folderOf(s)), s.Items[0].Ref.Namespace)
		place(application, waves[s], false)
		applications = append(applications, application)
	}
	if len(applications) > 0 {
		e.add("stages.yaml", applications...)
		resources = append(resources, "stages.yaml")
	}
	e.add(kustomizationFile, kustomization(resources...))
	x.addRoot()
	x.addHealthPatch()
	e.folder.movesPrune = a.Destination != ""
}

// addStage returns what a kustomization lists for the stage.
func (x argoExport) addStage(s *stage.Stage, wave int) string {
	file := path.Join(folderOf(s), objectsFile)
	switch s.Sort {
	case stage.Manifests:
		x.addManifest(s, tree.Map{gitops.ArgoWave: strconv.Itoa(wave), gitops.ArgoOptions: argoAlways}, tree.Map{gitops.ArgoOptions: argoAlways + "," + argoGuard})
		return folderOf(s)
	case stage.Releases:
		application := x.release(s)
		place(application, wave, s.Items[0].Retained)
		x.add(file, application)
	default:
		for _, item := range s.Items {
			place(item.Object().Object, wave, item.Retained)
		}
		x.add(file, documentsOf(s)...)
	}
	return file
}

// place puts an object in its wave, and keeps the sync options that it has.
func place(object tree.Map, wave int, retained bool) {
	options := strings.Split(argoAlways, ",")
	if retained {
		options = append(options, strings.Split(argoGuard, ",")...)
	}
	for option := range strings.SplitSeq(tree.As[string](object, "metadata", "annotations", gitops.ArgoOptions), ",") {
		if option = strings.TrimSpace(option); option != "" && !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	annotate(object, gitops.ArgoWave, strconv.Itoa(wave))
	annotate(object, gitops.ArgoOptions, strings.Join(options, ","))
}

func (x argoExport) application(name string, source tree.Map, namespace string) tree.Map {
	destination := tree.Map{"server": gitops.ArgoInCluster}
	if x.layout.Destination != "" {
		destination = tree.Map{"name": x.layout.Destination}
	}
	if namespace != "" {
		destination["namespace"] = namespace
	}
	application := newObject(gitops.Application, x.layout.Namespace, name, tree.Map{
		"project": cmp.Or(x.layout.Project, "default"), "source": source, "destination": destination,
		"syncPolicy": tree.Map{
			"automated":   tree.Map{"prune": true, "selfHeal": true},
			"syncOptions": listOf("ServerSideApply=true"),
			"retry":       tree.Map{"limit": int64(20), "backoff": tree.Map{"duration": "10s", "factor": int64(2), "maxDuration": "1m"}},
		},
	})
	tree.Set(application, []string{"metadata", "finalizers"}, listOf(gitops.ArgoFinalizer))
	return application
}

func (x argoExport) release(s *stage.Stage) tree.Map {
	release := *s.Items[0].Release
	source, err := gitops.ArgoSource(release)
	x.fail(release.Ref(), err)
	application := x.application(x.name(x.layout.Destination != "", s.Name), source, release.Namespace)
	policy := tree.As[tree.Map](application, "spec", "syncPolicy")
	addOption := func(option string) { policy["syncOptions"] = append(tree.As[[]any](policy, "syncOptions"), option) }
	if x.LacksNamespace(release) {
		addOption("CreateNamespace=true")
	}
	if s.Items[0].Retained {
		delete(tree.As[tree.Map](application, "metadata"), "finalizers")
	}
	switch catalog.Identify(release) {
	case catalog.IstioBase, catalog.Istiod: // istiod closes its webhook once it serves, and a self-heal would open it again.
		addOption("RespectIgnoreDifferences=true")
		tree.Set(application, []string{"spec", "ignoreDifferences"}, listOf(tree.Map{
			"group": "admissionregistration.k8s.io", "kind": "ValidatingWebhookConfiguration", "jqPathExpressions": listOf(".webhooks[]?.failurePolicy"),
		}))
	case catalog.Cilium:
		x.noteRandomCertificates(release)
	}
	return application
}

func (x argoExport) noteRandomCertificates(cilium corbel.Release) {
	values := tree.Map(cilium.Values)
	enabled, _ := tree.Get(values, "hubble", "enabled")
	if method := tree.As[string](values, "hubble", "tls", "auto", "method"); enabled != false && cmp.Or(method, "helm") == "helm" {
		x.note("%s makes new certificates for Hubble each time that Argo CD renders it; set hubble.tls.auto.method to cronJob or certmanager", cilium.Ref())
	}
}

func (x argoExport) folderSource(folder string) tree.Map {
	return tree.Map{"repoURL": x.layout.Repository, "targetRevision": cmp.Or(x.layout.Revision, "HEAD"), "path": path.Join(".", x.layout.Path, folder)}
}

// addHealthPatch leaves argocd-cm to the user. If Argo CD applied one key of it, it would drop the others that it or kubectl had set.
func (x argoExport) addHealthPatch() {
	isArgo := func(r corbel.Release) bool { return catalog.Identify(r) == catalog.ArgoCD }
	onHub := x.layout.Destination != ""
	if x.layout.HasHealthCheck || !onHub && (len(x.Releases) == 0 || slices.ContainsFunc(x.Releases, isArgo)) {
		return
	}
	x.add(argoHealth, tree.Map{"data": tree.Map{gitops.ApplicationHealthKey: gitops.ApplicationHealth}})
	x.note("no wave waits for a chart until you run: kubectl -n %s patch configmap %s --patch-file %s", x.layout.Namespace, gitops.ArgoConfigMap, argoHealth)
}

func (x argoExport) addRoot() {
	if x.layout.Repository == "" {
		x.note("have one Application sync this folder, with retries; given the repository's URL, it is written as %s", argoRoot)
		return
	}
	name := x.name(x.layout.Destination != "", "root")
	x.layout.Destination = "" // The Applications are on the hub.
	root := x.application(name, x.folderSource(""), x.layout.Namespace)
	delete(tree.As[tree.Map](root, "metadata"), "finalizers") // Deleting it must not delete the platform.
	x.add(argoRoot, root)
}

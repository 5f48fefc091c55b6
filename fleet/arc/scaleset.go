package arc

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet/argo"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/version"
)

const runnerImage = "ghcr.io/actions/actions-runner:latest"

// A ScaleSet is runners that come and go with the jobs that wait. Each runs one job.
type ScaleSet struct {
	// Version is the chart's version, of the same minor as the controller's, such as "0.14.2". It is required.
	Version string
	// Name is the release's, and what a workflow writes in runs-on. It is required.
	Name string
	// Namespace is where the runners are. Empty means "arc-runners".
	Namespace string
	// Source is where the chart is. Nil means GitHub's registry.
	Source corbel.Source
	// URL is the repository, organization or enterprise on GitHub. It is required.
	URL string
	// Secret names one in the same namespace, with github_token, or with github_app_id,
	// github_app_installation_id and github_app_private_key. It is required.
	Secret string
	// Group is the runner group. Empty means the default one.
	Group string
	// Min is how many runners wait idle. Max is zero for no limit.
	Min int
	Max int
	// Image is the runner's. Empty means GitHub's latest, since GitHub soon refuses an old runner.
	Image string
	// Resources are those of the runner's container.
	Resources corev1.ResourceRequirements
	// Containers is how a job runs its own. Nil means that it cannot.
	Containers Containers
	// ControllerServiceAccount is the controller's ServiceAccount. Zero means that of the cluster's
	// [Controller]. With neither, Helm looks for it, which Argo CD cannot.
	ControllerServiceAccount types.NamespacedName
	// Argo is as in [Controller].
	Argo *argo.Application
	// Values are merged last.
	Values corbel.Values
}

var _ corbel.Declarer = ScaleSet{}

func (r ScaleSet) namespace() string { return cmp.Or(r.Namespace, "arc-runners") }

// Release returns the Helm release as written, with nothing derived.
func (r ScaleSet) Release() (corbel.Release, error) {
	s := gitops.NewSpec()
	if _, renamed := r.Values["runnerScaleSetName"]; len(r.Name) > 45 && !renamed {
		s.Invalid(field.NewPath("Name"), r.Name, "the chart allows 45 characters; shorten it")
	}
	if address, err := url.Parse(r.URL); err == nil && address.Host != "" && strings.Trim(address.Path, "/") == "" {
		s.Invalid(field.NewPath("URL"), field.OmitValueType{}, "add the repository, organization or enterprise")
	} else {
		s.URL(field.NewPath("URL"), r.URL)
	}
	s.Set("githubConfigUrl", r.URL)
	s.Name(field.NewPath("Secret"), r.Secret)
	s.Set("githubConfigSecret", r.Secret)
	s.Optional("runnerGroup", r.Group)
	s.NotNegative(field.NewPath("Min"), r.Min)
	if r.Max != 0 && r.Max < max(r.Min, 0) {
		s.Invalid(field.NewPath("Max"), r.Max, "make it at least Min")
	}
	s.Optional("minRunners", r.Min)
	s.Optional("maxRunners", r.Max)
	r.setRunner(s.Values)
	if !valid.IsNil(r.Containers) {
		r.Containers.set(s, field.NewPath("Containers"))
	}
	if at := field.NewPath("ControllerServiceAccount"); r.ControllerServiceAccount != (types.NamespacedName{}) {
		s.Name(at.Child("Name"), r.ControllerServiceAccount.Name)
		s.Label(at.Child("Namespace"), r.ControllerServiceAccount.Namespace)
		s.Set("controllerServiceAccount.name", r.ControllerServiceAccount.Name)
		s.Set("controllerServiceAccount.namespace", r.ControllerServiceAccount.Namespace)
	}
	release, err := corbel.Release{
		Name: r.Name, Namespace: r.namespace(), Chart: string(catalog.RunnerScaleSet), Version: r.Version,
		Source: cmp.Or[corbel.Source](r.Source, charts), Values: corbel.Values(s.Values),
	}.WithValues(r.Values)
	return release, errors.Join(err, s.Err())
}

func (r ScaleSet) setRunner(v fit.Values) {
	sized := len(r.Resources.Requests)+len(r.Resources.Limits)+len(r.Resources.Claims) > 0
	if r.Image == "" && !sized {
		return
	}
	// The list replaces the chart's, so it must have the command too.
	runner := fit.Values{"name": "runner", "image": cmp.Or(r.Image, runnerImage), "command": []string{"/home/runner/run.sh"}}
	if sized {
		runner.Set("resources", r.Resources)
	}
	v.Set("template.spec.containers", []fit.Values{runner})
}

// Declare has it installed after the controller, which may be in the platform's bundle.
func (r ScaleSet) Declare(d *corbel.Declaration) {
	if d.Want(controller{watch: r.namespace()}); r.Argo != nil {
		r.Argo.Declare(d)
		d.Want(trackedByArgo{})
	}
}

// Render adds the release, or its Application, with the controller's account.
func (r ScaleSet) Render(s *corbel.Scope) error {
	var adaptations []corbel.Adaptation
	mirror := s.Mirror()
	if mirror.Registry != "" && !gitops.States(r.Values, "template.spec.containers") {
		r.Image = mirror.Image(cmp.Or(r.Image, runnerImage))
		adaptations = append(adaptations, corbel.Computed("template.spec.containers[0].image", r.Image, mirror.Cause()))
	}
	if len(mirror.PullSecrets) > 0 {
		adaptations = append(adaptations, corbel.Default("template.spec.imagePullSecrets", podspec.SecretRefs(mirror.PullSecrets), mirror.Cause()))
	}
	release, err := r.Release()
	if err != nil {
		return err
	}
	account, err := r.account(s, release)
	if err != nil {
		return err
	}
	if r.Argo != nil {
		application := *r.Argo
		application.LateCRDs = true // The controller's Application may still be syncing.
		r.Argo = &application
	}
	return install(s, r.Argo, release, append(adaptations, account...))
}

func (r ScaleSet) account(s *corbel.Scope, release corbel.Release) ([]corbel.Adaptation, error) {
	const key = "controllerServiceAccount"
	all := corbel.Offers[controller](s)
	watching := slices.DeleteFunc(slices.Clone(all), func(c corbel.Declared[controller]) bool { return !(controller{watch: r.namespace()}).MetBy(c.Need) })
	_, stated := release.Values[key]
	refuse := func(at corbel.Path, format string, args ...any) ([]corbel.Adaptation, error) {
		return nil, corbel.Problem{Field: at, Err: fmt.Errorf(format, args...)}
	}
	switch {
	case s.External(), len(watching) == 0 && stated:
		return nil, nil
	case len(watching) > 1:
		return refuse("Namespace", "%s and %s both watch it; give each its own Watch", watching[0].By, watching[1].By)
	case len(watching) == 0 && len(all) > 0:
		return refuse("Namespace", "%s watches only %s; move the scale set there, or clear its Watch", all[0].By, all[0].Need.watch)
	case len(watching) == 0 && r.Argo != nil:
		return refuse("ControllerServiceAccount", "under Argo CD the chart cannot look for the controller; set it, or list an arc.Controller")
	case len(watching) == 0:
		return nil, nil
	}
	c := watching[0]
	if minor := version.Minor(c.Need.version); minor != "" && minor != version.Minor(r.Version) {
		return refuse("Version", "%s is %s, and deletes a scale set of another minor version; use that version", c.By, c.Need.version)
	}
	cause := c.Because("the chart binds its roles to the controller's account")
	return []corbel.Adaptation{corbel.Derive(key+".name", c.Need.account.Name, cause), corbel.Derive(key+".namespace", c.Need.account.Namespace, cause)}, nil
}

package argo

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// An Application has Argo CD keep some sources applied. It syncs and heals by itself, retries,
// creates its namespace, and applies on the server side, which large CRDs need. It deletes nothing unless asked to.
type Application struct {
	// Name is required.
	Name      string
	Namespace string
	// Labels are the Application's own.
	Labels map[string]string
	// Project is empty for "default".
	Project string
	// Sources must have at least one.
	Sources []Source
	// Destination is zero for this cluster, and the namespace of the charts' releases.
	Destination Destination
	// Wave orders it among what a parent Application applies, the lowest first.
	Wave int
	// Manual syncs only when someone asks.
	Manual bool
	// Prune deletes what leaves the sources, once the rest is healthy.
	Prune bool
	// Cascade deletes all that it applied when the Application goes.
	Cascade bool
	// LateCRDs lets a sync start before another Application has brought the CRDs of its objects.
	LateCRDs bool
	// Ignore are fields that something else owns. They are neither compared nor synced.
	Ignore []Fields
}

// A Destination is where an [Application] applies. The checker does not see a release that goes to another cluster.
type Destination struct {
	// Cluster is the name that Argo CD knows one by, and Server its address. Set at most one.
	Cluster string
	Server  string
	// Namespace is for the objects that name none.
	Namespace string
}

// Fields are some of the objects of one kind.
type Fields struct {
	// Kind is required. An empty Name means every object of it.
	Kind schema.GroupKind
	Name string
	// Pointers are JSON pointers, such as "/spec/replicas", and Managers are field managers. One of them is required.
	Pointers []string
	Managers []string
}

var _ corbel.Declarer = Application{}

// Object returns the Application.
func (a Application) Object() (*unstructured.Unstructured, error) {
	s := gitops.NewSpec()
	a.set(s)
	if hasParam(tree.Format(s.Values) + tree.Format(a.Labels)) {
		s.Invalid(field.NewPath("Sources"), field.OmitValueType{}, "argo.Param has a value only in an ApplicationSet's Template; write the text")
	}
	object, err := s.Object(gitops.Application, cmp.Or(a.Namespace, defaultNamespace), a.Name)
	if err == nil {
		a.setMetadata(object)
	}
	return object, err
}

func (a Application) setMetadata(object *unstructured.Unstructured) {
	if len(a.Labels) > 0 {
		object.SetLabels(a.Labels)
	}
	if a.Wave != 0 {
		object.SetAnnotations(map[string]string{gitops.ArgoWave: strconv.Itoa(a.Wave)})
	}
	if a.Cascade {
		object.SetFinalizers([]string{gitops.ArgoFinalizer})
	}
}

func (a Application) set(s gitops.Spec) {
	labels := maps.Clone(a.Labels)
	for key, value := range labels {
		labels[key] = standIn(value, "a")
	}
	s.Labels(field.NewPath("Labels"), labels)
	s.OptionalName(field.NewPath("Project"), standIn(a.Project, "a"))
	s.Set("project", cmp.Or(a.Project, "default"))

	if len(a.Sources) == 0 {
		s.Required(field.NewPath("Sources"), "give an argo.Chart or argo.Git")
	}
	var list sources
	namespace := a.Destination.Namespace
	for i, source := range a.Sources {
		at := field.NewPath("Sources").Index(i)
		if valid.IsNil(source) {
			s.Required(at, "give an argo.Chart or argo.Git")
			continue
		}
		source.add(s, at, &list)
		if chart, isChart := chartOf(source); isChart {
			if namespace = cmp.Or(namespace, chart.Release.Namespace); namespace != chart.Release.Namespace {
				s.Invalid(at.Child("Release", "Namespace"), chart.Release.Namespace, "the Application applies in %s; use that, or another Application", namespace)
			}
		}
	}
	list.set(s)
	a.Destination.set(s, namespace)
	a.setPolicy(s, namespace != "")
	a.setIgnored(s)
}

func (d Destination) set(s gitops.Spec, namespace string) {
	at := field.NewPath("Destination")
	s.OptionalLabel(at.Child("Namespace"), standIn(d.Namespace, "a"))
	s.Optional("destination.namespace", namespace)
	switch {
	case d.Cluster == "":
		server := cmp.Or(d.Server, gitops.ArgoInCluster)
		s.URL(at.Child("Server"), standIn(server, gitops.ArgoInCluster))
		s.Set("destination.server", server)
	case d.Server == "":
		s.Set("destination.name", d.Cluster)
	default:
		s.Invalid(at.Child("Cluster"), d.Cluster, "set it or Server, not both")
	}
}

func (d Destination) isLocal() bool {
	return cmp.Or(d.Cluster, "in-cluster") == "in-cluster" && cmp.Or(d.Server, gitops.ArgoInCluster) == gitops.ArgoInCluster
}

func (a Application) setPolicy(s gitops.Spec, hasNamespace bool) {
	options := []string{"ServerSideApply=true"}
	for option, on := range map[string]bool{
		"CreateNamespace": hasNamespace, "PruneLast": a.Prune, "SkipDryRunOnMissingResource": a.LateCRDs, "RespectIgnoreDifferences": len(a.Ignore) > 0,
	} {
		if on {
			options = append(options, option+"=true")
		}
	}
	slices.Sort(options)
	s.Set("syncPolicy.syncOptions", options)
	// An automated sync that has failed is not tried again for the same revision.
	s.Set("syncPolicy.retry", tree.Map{"limit": 10, "backoff": tree.Map{"duration": "5s", "factor": 2, "maxDuration": "3m"}})
	if !a.Manual {
		s.Set("syncPolicy.automated.selfHeal", true)
		s.Optional("syncPolicy.automated.prune", a.Prune)
	}
}

func (a Application) setIgnored(s gitops.Spec) {
	var all []fit.Values
	for i, fields := range a.Ignore {
		at, item := field.NewPath("Ignore").Index(i), fit.Values{"kind": fields.Kind.Kind}
		if s.Text(at.Child("Kind"), fields.Kind.Kind, "give the kind"); len(fields.Pointers)+len(fields.Managers) == 0 {
			s.Required(at, "give Pointers or Managers")
		}
		for j, pointer := range fields.Pointers {
			if !strings.HasPrefix(pointer, "/") {
				s.Invalid(at.Child("Pointers").Index(j), pointer, "write it like /spec/replicas")
			}
		}
		item.Optional("group", fields.Kind.Group)
		item.Optional("name", fields.Name)
		item.Optional("jsonPointers", fields.Pointers)
		item.Optional("managedFieldsManagers", fields.Managers)
		all = append(all, item)
	}
	s.Optional("ignoreDifferences", all)
}

// mirrored returns the Application with its charts at the mirror.
func (a Application) mirrored(mirror corbel.Mirror) Application {
	a.Sources = slices.Clone(a.Sources)
	for i, source := range a.Sources {
		if chart, isChart := chartOf(source); isChart {
			chart.Release = gitops.Mirrored(mirror, chart.Release)
			a.Sources[i] = chart
		}
	}
	return a
}

// Declare has it applied after Argo CD.
func (Application) Declare(d *corbel.Declaration) { d.Want(Installed{}) }

// Render adds the Application.
func (a Application) Render(s *corbel.Scope) error {
	a = a.mirrored(s.Mirror())
	a.Namespace = home(s, a.Namespace)
	object, err := a.Object()
	if err != nil {
		return err
	}
	var errs []error
	for _, source := range a.Sources {
		if chart, isChart := chartOf(source); isChart && a.Destination.isLocal() {
			errs = append(errs, gitops.Delegate(s, chart.Release, object, len(chart.ValueFiles) > 0))
		}
	}
	if len(errs) == 0 {
		return s.Add(object)
	}
	return errors.Join(errs...)
}

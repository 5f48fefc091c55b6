package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gitops"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// Sveltos is a ClusterProfile for each release, each manifest, and the objects of each kind
// in each namespace, ordered by dependsOn. Apply the folder to the management cluster, server-side.
type Sveltos struct {
	// Clusters chooses the clusters. Zero means those whose label corbel.dev/cluster has the bundle's cluster's name.
	Clusters corbel.Selector
	// Namespace holds the ConfigMaps and Secrets with the objects. Empty means "projectsveltos".
	Namespace string
}

// mostHeld is what one ConfigMap or Secret is given, of the 1 MiB that it can hold.
const mostHeld = 1000 << 10

// rolledOut is Lua, for Sveltos to run on each workload of a kind in a namespace.
const rolledOut = `function evaluate()
  local ours = {%s}
  if not ours[obj.metadata.name] then
    return {healthy = true}
  end
  local status = obj.status or {}
  local wanted = status.desiredNumberScheduled or obj.spec.replicas or 1
  local updated = status.updatedNumberScheduled or status.updatedReplicas or 0
  local available = status.numberAvailable or status.availableReplicas or 0
  local seen = (status.observedGeneration or 0) >= obj.metadata.generation
  return {healthy = seen and updated >= wanted and available >= wanted, message = obj.metadata.name .. " is rolling out"}
end
`

func (s Sveltos) validate() error {
	var errs valid.Errors
	errs.Selector(field.NewPath("Clusters"), s.Clusters.LabelSelector())
	if s.Clusters.All && len(s.Clusters.Labels)+len(s.Clusters.Expressions) == 0 {
		errs.Invalid(field.NewPath("Clusters"), "All", "Sveltos takes an empty selector to choose nothing; use a label")
	}
	errs.OptionalLabel(field.NewPath("Namespace"), s.Namespace)
	return errs.Err()
}

func (s Sveltos) write(e *export) {
	if s.Clusters.IsZero() {
		name := stage.Name(cmp.Or(e.Facts.Name, "default"))
		s.Clusters = corbel.Label(format.ClusterLabel, name)
		e.note("the profiles choose the clusters with the label %s=%s", format.ClusterLabel, name)
	}
	selector, err := tree.MapFrom(s.Clusters.LabelSelector())
	e.errs = append(e.errs, err)
	var files []string
	// Sveltos spares only what a whole profile leaves behind, so each retained object has its own.
	for _, st := range e.Stages(func(i *stage.Item) bool { return i.Retained }) {
		item, name := st.Items[0], e.name(true, st.Sort, st.Name)
		spec := tree.Map{"clusterSelector": selector, "syncMode": "ContinuousWithDriftDetection"}
		// A manifest has not been opened, and most often holds CRDs.
		if item.Retained || item.Manifest != nil {
			spec["stopMatchingBehavior"] = "LeavePolicies"
		}
		for _, first := range st.After {
			spec["dependsOn"] = append(tree.As[[]any](spec, "dependsOn"), e.name(true, first.Sort, first.Name))
		}
		documents := append(s.fill(e, spec, st, name), newObject(gitops.SveltosProfile, "", name, spec))
		for _, document := range documents {
			escapeForFlux(document) // Flux often brings them to the management cluster.
		}
		files = append(files, folderOf(st)+".yaml")
		e.add(folderOf(st)+".yaml", documents...)
	}
	e.add(kustomizationFile, kustomization(files...))
}

// fill puts a stage in a profile's spec, and returns the objects that it then refers to.
func (s Sveltos) fill(e *export, spec tree.Map, st *stage.Stage, name string) (holders []tree.Map) {
	switch item := st.Items[0]; st.Sort {
	case stage.Releases:
		chart, err := gitops.SveltosChart(*item.Release)
		e.fail(item.Ref, err)
		spec["helmCharts"] = listOf(chart)
	case stage.Manifests:
		spec["policyRefs"] = listOf(tree.Map{"remoteURL": tree.Map{"url": item.Manifest.Source.String()}})
	default:
		namespace := cmp.Or(s.Namespace, "projectsveltos")
		for i, text := range packed(e, st) {
			holder := holderOf(st, namespace, strings.TrimSuffix(name+"."+strconv.Itoa(i), ".0"), text)
			ref := tree.Map{"kind": holder["kind"], "namespace": namespace, "name": tree.As[string](holder, "metadata", "name")}
			holders, spec["policyRefs"] = append(holders, holder), append(tree.As[[]any](spec, "policyRefs"), ref)
		}
		if check := healthOf(st); check != nil {
			spec["validateHealths"] = listOf(check)
		}
	}
	return holders
}

// packed returns a stage's objects as YAML, in as few pieces as will fit.
func packed(e *export, st *stage.Stage) (pieces []string) {
	const separator = "---\n"
	for _, item := range st.Items {
		var text strings.Builder
		e.fail(item.Ref, yamldoc.Encode(&text, item.Object().Object))
		switch last := len(pieces) - 1; {
		case text.Len() > mostHeld:
			e.fail(item.Ref, fmt.Errorf("it is %d KiB as YAML, more than a ConfigMap holds; put it in a manifest at a URL", text.Len()>>10))
		case last >= 0 && len(pieces[last])+len(separator)+text.Len() <= mostHeld:
			pieces[last] += separator + text.String()
		default:
			pieces = append(pieces, text.String())
		}
	}
	return pieces
}

func holderOf(st *stage.Stage, namespace, name, text string) tree.Map {
	if !slices.ContainsFunc(st.Items, func(i *stage.Item) bool { return i.Ref.GroupKind() == gvk.Secret }) {
		holder := newObject(gvk.ConfigMap.WithVersion("v1"), namespace, name, nil)
		holder["data"] = tree.Map{objectsFile: text}
		return holder
	}
	holder := newObject(gvk.Secret.WithVersion("v1"), namespace, name, nil)
	holder["type"], holder["stringData"] = gitops.SveltosSecretType, tree.Map{objectsFile: text}
	return holder
}

// healthOf has the profiles after a stage of workloads wait for their pods.
func healthOf(st *stage.Stage) tree.Map {
	ref := st.Items[0].Ref
	if ref.Group != "apps" || ref.Kind == "ReplicaSet" || !st.Items[0].RunsPods() {
		return nil
	}
	var names []string
	for _, item := range st.Items {
		names = append(names, fmt.Sprintf("[%+q] = true", item.Ref.Name))
	}
	return tree.Map{
		"name": "rolled-out", "featureID": "Resources", "group": ref.Group, "version": "v1", "kind": ref.Kind, "namespace": ref.Namespace,
		"script": fmt.Sprintf(rolledOut, strings.Join(names, ", ")),
	}
}

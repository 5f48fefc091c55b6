package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/diff"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/order"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// scopes knows which kinds have a namespace: from the cluster, or from the bundle's CRDs.
type scopes struct {
	apis    *kube.APIs
	defined map[schema.GroupKind]bool
}

func scopesOf(apis *kube.APIs, items []*item) scopes {
	s := scopes{apis: apis, defined: map[schema.GroupKind]bool{}}
	for _, it := range items {
		for _, content := range it.Objects {
			if kind, isCRD := order.DefinedBy(content); isCRD {
				s.defined[kind] = tree.As[string](content.Object, "spec", "scope") == "Namespaced"
			}
		}
	}
	return s
}

// place gives a ref the namespace that it will have in the cluster.
func (s scopes) place(ref corbel.Ref, fallback string) corbel.Ref {
	namespaced, known := s.defined[ref.GroupKind()]
	if resource, served := s.apis.Find(ref.GroupKind().WithVersion("")); served {
		namespaced, known = resource.Namespaced, true
	}
	if namespaced {
		ref.Namespace = cmp.Or(ref.Namespace, fallback)
	} else if known {
		ref.Namespace = ""
	}
	return ref
}

// placeAll does that for the objects of a release.
func (s scopes) placeAll(contents []*object, namespace string) []*object {
	for _, content := range contents {
		content.SetNamespace(s.place(kube.RefOf(content), namespace).Namespace)
		kube.FoldStringData(content)
	}
	return contents
}

func (r *run) defaultNamespace() string { return cmp.Or(r.Namespace, metav1.NamespaceDefault) }

// rename gives an item another ref, keeping the old one for the edges that use it.
func (it *item) rename(ref corbel.Ref) {
	if ref != it.Ref {
		it.Groups, it.Ref = append(it.Groups, it.Ref), ref
	}
}

// normalize leaves in each object only what we mean to own: every field that is sent is owned.
func (r *run) normalize(s scopes) {
	scaled := map[corbel.Ref]bool{}
	for _, it := range r.items {
		if !it.isObject() {
			s.placeAll(it.Objects, it.Ref.Namespace)
			s.placeAll(it.installed, it.Ref.Namespace)
			continue
		}
		it.rename(s.place(it.Ref, r.defaultNamespace()))
		want := it.want()
		want.SetNamespace(it.Ref.Namespace)
		delete(want.Object, "status")
		for _, field := range []string{"managedFields", "resourceVersion", "uid", "generation", "creationTimestamp", "selfLink"} {
			unstructured.RemoveNestedField(want.Object, "metadata", field)
		}
		unstructured.RemoveNestedField(want.Object, "metadata", "annotations", lastApplied)
		kube.FoldStringData(want)
		dropInjected(want)
		if target := tree.As[tree.Map](want.Object, "spec", "scaleTargetRef"); target != nil {
			kind := schema.FromAPIVersionAndKind(tree.As[string](target, "apiVersion"), tree.As[string](target, "kind"))
			scaled[corbel.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: it.Ref.Namespace, Name: tree.As[string](target, "name")}] = true
		}
	}
	for _, it := range r.items {
		it.autoscaled = scaled[it.Ref]
	}
}

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// dropInjected leaves out of webhooks what a controller writes there.
func dropInjected(content *object) {
	injected := false
	for key := range content.GetAnnotations() {
		injected = injected || strings.HasPrefix(key, "cert-manager.io/inject-") || key == "service.beta.openshift.io/inject-cabundle"
	}
	configs := []tree.Map{tree.As[tree.Map](content.Object, "spec", "conversion", "webhook", "clientConfig")}
	for _, webhook := range tree.As[[]any](content.Object, "webhooks") {
		configs = append(configs, tree.As[tree.Map](webhook, "clientConfig"))
	}
	for _, config := range configs {
		// "Cg==" is a line break, the placeholder that kubebuilder writes.
		if bundle := tree.As[string](config, "caBundle"); injected || bundle == "" || bundle == "Cg==" {
			delete(config, "caBundle")
		}
	}
}

// yieldReplicas leaves the count to an autoscaler. Until that has set it, the
// live count is sent: to drop a field that only we own would reset it to one.
func (r *run) yieldReplicas(want, live *object) {
	replicas, found := tree.Get(live.Object, "spec", "replicas")
	if found && len(r.otherManagers(live, "spec.replicas")) == 0 {
		tree.Set(want.Object, []string{"spec", "replicas"}, replicas)
	} else {
		unstructured.RemoveNestedField(want.Object, "spec", "replicas")
	}
}

// yieldFailurePolicy leaves that field to istiod once it has turned its webhook on.
func yieldFailurePolicy(want, live *object) {
	for i, webhook := range tree.As[[]any](want.Object, "webhooks") {
		managers := diff.Managers(live, fmt.Sprintf("webhooks[%d].failurePolicy", i))
		if slices.Contains(managers, "pilot-discovery") {
			delete(tree.As[tree.Map](webhook), "failurePolicy")
		}
	}
}

package corbel

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Namespace is one with settings of its own. One that has none needs no block,
// as it is created for whatever is in it. The labels that other blocks give it are merged.
type Namespace struct {
	// Name is required.
	Name                string
	Labels, Annotations map[string]string
	// PodSecurity is the standard that its pods must meet. Empty leaves it to the cluster.
	PodSecurity PodSecurity
	// Quota bounds all that is in it, as the ResourceQuota "quota". With "requests.cpu" or the like, a
	// container that states none is refused, unless it gets a default.
	Quota corev1.ResourceList
	// DefaultRequests and DefaultLimits go to each container that states none, as the LimitRange "defaults".
	DefaultRequests, DefaultLimits corev1.ResourceList
}

// PodSecurity is one of Kubernetes' Pod Security Standards.
type PodSecurity string

// The standards, from the widest to the narrowest.
const (
	PrivilegedPods PodSecurity = "privileged"
	BaselinePods   PodSecurity = "baseline"
	RestrictedPods PodSecurity = "restricted"
)

const enforceLabel = "pod-security.kubernetes.io/enforce"

// Object returns the Namespace, without its quota and defaults.
func (n Namespace) Object() (*corev1.Namespace, error) {
	var errs valid.Errors
	errs.Label(field.NewPath("Name"), n.Name)
	errs.Labels(field.NewPath("Labels"), n.Labels)
	errs.Annotations(field.NewPath("Annotations"), n.Annotations)
	valid.OneOf(&errs, field.NewPath("PodSecurity"), n.PodSecurity, PrivilegedPods, BaselinePods, RestrictedPods)
	n.validateAmounts(&errs)
	object := &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: maps.Clone(n.Labels), Annotations: maps.Clone(n.Annotations)},
	}
	if n.PodSecurity != "" {
		if own, set := n.Labels[enforceLabel]; set && own != string(n.PodSecurity) {
			errs.Invalid(field.NewPath("Labels").Key(enforceLabel), own, "PodSecurity is %s; remove one of the two", n.PodSecurity)
		}
		metav1.SetMetaDataLabel(&object.ObjectMeta, enforceLabel, string(n.PodSecurity))
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return object, nil
}

func (n Namespace) validateAmounts(errs *valid.Errors) {
	notNegative := func(name string, amounts corev1.ResourceList) {
		for _, key := range slices.Sorted(maps.Keys(amounts)) {
			if amount := amounts[key]; amount.Sign() < 0 {
				errs.Invalid(field.NewPath(name).Key(string(key)), amount.String(), "use zero or more")
			}
		}
	}
	notNegative("Quota", n.Quota)
	notNegative("DefaultRequests", n.DefaultRequests)
	notNegative("DefaultLimits", n.DefaultLimits)
	for _, key := range slices.Sorted(maps.Keys(n.DefaultLimits)) {
		if request, limit := n.DefaultRequests[key], n.DefaultLimits[key]; request.Cmp(limit) > 0 {
			errs.Invalid(field.NewPath("DefaultRequests").Key(string(key)), request.String(), "use no more than the default limit, %s", &limit)
		}
	}
}

// Render adds the Namespace, its quota and its defaults.
func (n Namespace) Render(s *Scope) error {
	object, err := n.Object()
	if err != nil {
		return err
	}
	errs := []error{s.Add(object)}
	if len(n.Quota) > 0 {
		errs = append(errs, s.Add(&corev1.ResourceQuota{
			ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: "quota"}, Spec: corev1.ResourceQuotaSpec{Hard: n.Quota},
		}))
	}
	if len(n.DefaultRequests)+len(n.DefaultLimits) > 0 {
		errs = append(errs, s.Add(&corev1.LimitRange{
			ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: "defaults"},
			Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
				{Type: corev1.LimitTypeContainer, DefaultRequest: n.DefaultRequests, Default: n.DefaultLimits},
			}},
		}))
	}
	return errors.Join(errs...)
}

// addNamespaces creates the namespaces that are used and that nothing defines.
func (o *output) addNamespaces(problems *Problems) {
	defined := map[string]bool{"": true, "default": true, "kube-system": true, "kube-public": true, "kube-node-lease": true}
	for _, object := range slices.Concat(o.Objects, o.Existing.Objects) {
		if ref := object.Ref(); ref.GroupKind() == gvk.Namespace {
			defined[ref.Name] = true
		}
	}
	for _, item := range o.installed() {
		if defined[item.ref.Namespace] {
			continue
		}
		defined[item.ref.Namespace] = true
		s := Scope{block: item.block(), out: o}
		problems.add(s.block, s.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: item.ref.Namespace}},
			Computed("", nil, Cause{Why: item.ref.String() + " is in it, and no block defines it"})))
	}
}

func (o *output) confine(problems *Problems) {
	for _, item := range o.installed() {
		if o.Namespace != "" && item.ref.Namespace != o.Namespace && item.ref != (Manifest{Name: item.ref.Name}).Ref() {
			problems.add(item.block(), fmt.Errorf(
				"%s is outside %q, to which Cluster.Namespace confines the bundle; move it there, or to the platform's bundle",
				item.ref, o.Namespace))
		}
	}
}

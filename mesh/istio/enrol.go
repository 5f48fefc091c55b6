package istio

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/grow"
	"github.com/corbel-sdk/corbel/internal/meshkeys"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// A Mode is how Istio takes a pod's traffic.
type Mode string

// The modes.
const (
	AmbientMode Mode = "ambient"
	SidecarMode Mode = "sidecar"
)

// Enrol puts a namespace in the mesh, as an install's own Namespaces do. An
// [Ambient] mesh serves both modes, so a namespace can change from one to the other.
type Enrol struct {
	// Namespace and Mode are required.
	Namespace string
	Mode      Mode
	// Revision is the control plane, or the tag, that its sidecars come from. Empty means the default.
	Revision string

	_ grow.Room
}

var _ corbel.Declarer = Enrol{}

func (e Enrol) String() string { return "istio.Enrol " + e.Namespace }

// Object returns the labelled Namespace.
func (e Enrol) Object() (*corev1.Namespace, error) {
	var errs valid.Errors
	validateEnrolled(&errs, field.NewPath("Namespace"), e.Namespace)
	valid.RequiredOneOf(&errs, field.NewPath("Mode"), e.Mode, AmbientMode, SidecarMode)
	errs.OptionalLabel(field.NewPath("Revision"), e.Revision)
	labels := map[string]string{meshkeys.Injection: "enabled"}
	switch {
	case e.Mode == AmbientMode && e.Revision != "":
		errs.Invalid(field.NewPath("Revision"), e.Revision, "would give the pods sidecars; remove it, or use SidecarMode")
	case e.Mode == AmbientMode:
		labels = map[string]string{meshkeys.DataplaneMode: string(AmbientMode)}
	case e.Revision != "":
		labels = map[string]string{meshkeys.Revision: e.Revision}
	}
	return checked(&errs, labelled(e.Namespace, labels))
}

func labelled(namespace string, labels map[string]string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: labels}}
}

func validateEnrolled(errs *valid.Errors, at *field.Path, namespace string) {
	if errs.Label(at, namespace); namespace == "kube-system" {
		errs.Invalid(at, namespace, "Istio leaves this namespace out; remove it")
	}
}

// Declare waits for the mesh, and tells the other blocks.
func (e Enrol) Declare(d *corbel.Declaration) {
	d.Want(istiod)
	e.offer(d)
}

func (e Enrol) offer(d *corbel.Declaration) {
	if e.Mode == SidecarMode {
		d.Provide(need.Enrolment{Namespace: e.Namespace, Proxy: need.IstioSidecar})
		return
	}
	d.Provide(need.Enrolment{Namespace: e.Namespace, Proxy: need.IstioAmbient})
	d.Want(need.HBONE{Namespace: e.Namespace})
}

// Render labels the namespace.
func (e Enrol) Render(s *corbel.Scope) error { return add(s, e.Object) }

package linkerd

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

const inject = "linkerd.io/inject"

// Enrol puts a namespace in the mesh, as [Install.Namespaces] does. Pods that
// run already join, or take up a change, when they restart.
type Enrol struct {
	// Namespace is required.
	Namespace string
	// Proxy is each pod's, unless the pod has [Proxy.Annotations] of its own.
	Proxy Proxy
}

var _ corbel.Declarer = Enrol{}

func (e Enrol) String() string { return "linkerd.Enrol " + e.Namespace }

// Object returns the annotated Namespace.
func (e Enrol) Object() (*corev1.Namespace, error) {
	var errs valid.Errors
	validateEnrolled(&errs, field.NewPath("Namespace"), e.Namespace)
	annotations := e.Proxy.annotations(&errs, field.NewPath("Proxy"))
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: e.Namespace, Annotations: annotations},
	}, nil
}

func validateEnrolled(errs *valid.Errors, at *field.Path, namespace string) {
	if errs.Label(at, namespace); namespace == metav1.NamespaceSystem || namespace == "cert-manager" || namespace == cniNamespace {
		errs.Invalid(at, namespace, "Linkerd's injector leaves this namespace out; remove it")
	}
}

// Declare waits for the mesh, and tells the other blocks.
func (e Enrol) Declare(d *corbel.Declaration) {
	d.Want(controlPlane)
	if e.Proxy.Mode != NoProxy {
		d.Provide(need.Enrolment{Namespace: e.Namespace, Proxy: need.LinkerdProxy})
	}
}

// Render annotates the namespace.
func (e Enrol) Render(s *corbel.Scope) error {
	namespace, err := e.Object()
	if err != nil {
		return err
	}
	return s.Add(namespace)
}

// A Proxy is how a pod, or every pod of a namespace, is meshed.
type Proxy struct {
	// Mode is an ordinary proxy if empty.
	Mode Mode
	// DefaultAccess overrides [Install.DefaultAccess].
	DefaultAccess Access
	// Opaque ports are carried as plain TCP, as a protocol in which the server
	// speaks first needs. They replace the default list, which has MySQL's and the like.
	Opaque []int32
	// SkipInbound and SkipOutbound pass the proxy by, with no mTLS and no policy.
	SkipInbound, SkipOutbound []int32
}

// A Mode is a departure from the ordinary proxy.
type Mode string

// The modes.
const (
	// NoProxy leaves a pod out of an enrolled namespace's mesh.
	NoProxy Mode = "disabled"
	// IngressProxy routes by a request's headers, for an ingress controller that picks endpoints itself.
	IngressProxy Mode = "ingress"
)

// Annotations returns those of a pod or its template. They enrol it even if its namespace is not.
func (p Proxy) Annotations() (map[string]string, error) {
	var errs valid.Errors
	annotations := p.annotations(&errs, nil)
	return annotations, errs.Err()
}

func (p Proxy) annotations(errs *valid.Errors, at *field.Path) map[string]string {
	valid.OneOf(errs, at.Child("Mode"), p.Mode, NoProxy, IngressProxy)
	p.DefaultAccess.validate(errs, at.Child("DefaultAccess"))
	ports := func(name string, numbers []int32) string {
		texts := make([]string, len(numbers))
		for n, number := range numbers {
			errs.Port(at.Child(name).Index(n), number)
			texts[n] = strconv.Itoa(int(number))
		}
		return strings.Join(texts, ",")
	}
	return withoutEmpty(map[string]string{
		inject: cmp.Or(string(p.Mode), "enabled"),

		"config.linkerd.io/default-inbound-policy": string(p.DefaultAccess),
		"config.linkerd.io/opaque-ports":           ports("Opaque", p.Opaque),
		"config.linkerd.io/skip-inbound-ports":     ports("SkipInbound", p.SkipInbound),
		"config.linkerd.io/skip-outbound-ports":    ports("SkipOutbound", p.SkipOutbound),
	})
}

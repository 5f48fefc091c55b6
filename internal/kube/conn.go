// Package kube is one operation's connection to an API server. Every request
// made through it, Helm's included, is retried, ends with the operation, and
// writes only while a fence allows.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
)

// Options adjust a connection.
type Options struct {
	// Manager is the field manager of every write.
	Manager string
	// Patience bounds how long one request is retried.
	Patience time.Duration
	// Fence, if set, is called before each write. It may block, or refuse.
	Fence func(context.Context) error
	// Notify is told of retries and of the server's warnings.
	Notify func(message string)
}

// A Conn is safe for concurrent use.
type Conn struct {
	Config   *rest.Config
	Typed    kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	*APIs
}

// Connect sends no request. The connection works until ctx ends.
func Connect(ctx context.Context, base *rest.Config, options Options) (*Conn, error) {
	config := CopyConfig(base)
	if config.QPS == 0 && config.RateLimiter == nil {
		config.QPS = -1 // Callers bound their concurrency, and the server's 429s are heeded.
	}
	config.WarningHandler, config.WarningHandlerWithContext = warnings(options.Notify), nil
	policy := &policy{Options: options, operation: ctx}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &transport{policy, next} })

	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", config.Host, err)
	}
	typed, errTyped := kubernetes.NewForConfigAndClient(config, client)
	untyped, errDynamic := dynamic.NewForConfigAndClient(config, client)
	partial, errMetadata := metadata.NewForConfigAndClient(config, client)
	if err := errors.Join(errTyped, errDynamic, errMetadata); err != nil {
		return nil, fmt.Errorf("connect to %s: %w", config.Host, err)
	}
	return &Conn{Config: config, Typed: typed, Dynamic: untyped, Metadata: partial, APIs: &APIs{discovery: typed.Discovery()}}, nil
}

// CopyConfig is safe for concurrent use. That of client-go writes to the original's exec plugin.
func CopyConfig(config *rest.Config) *rest.Config {
	shallow := *config
	shallow.ExecProvider = config.ExecProvider.DeepCopy()
	return rest.CopyConfig(&shallow)
}

type warnings func(string)

func (w warnings) HandleWarningHeader(_ int, _, text string) { w("the API server warns: " + text) }

// For returns the client of a resource in a namespace.
func (c *Conn) For(resource Resource, namespace string) dynamic.ResourceInterface {
	if !resource.Namespaced {
		namespace = ""
	}
	return c.Dynamic.Resource(resource.GroupVersionResource).Namespace(namespace)
}

// Get reads an object, in the preferred version if version is empty or not
// served. It returns nil if there is no such object or kind.
func (c *Conn) Get(ctx context.Context, ref corbel.Ref, version string) (*unstructured.Unstructured, error) {
	resource, served := c.Find(ref.GroupKind().WithVersion(version))
	if !served {
		if resource, served = c.Find(ref.GroupKind().WithVersion("")); !served {
			return nil, c.Unavailable(ref.Group)
		}
	}
	object, err := c.For(resource, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil //nolint:nilnil // Absence is an answer.
	}
	return object, err
}

// RefOf names an object.
func RefOf(object *unstructured.Unstructured) corbel.Ref {
	return corbel.Object{Unstructured: object}.Ref()
}

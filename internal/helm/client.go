package helm

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	helmkube "helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/kube"
	"github.com/corbel-sdk/corbel/internal/podspec"
)

// client is Helm's own, with our waits, our retention and our mirror.
type client struct {
	*helmkube.Client
	operation Operation
	mirror    corbel.Mirror
	// attempted is the manifest of an install that failed. The next merges
	// against it, so that the fields that only it had are removed.
	attempted string
}

func objectsOf(resources helmkube.ResourceList) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, info := range resources {
		if object, ok := info.Object.(*unstructured.Unstructured); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// Build is the one step that hooks pass through, as they skip post-renderers.
func (c *client) Build(reader io.Reader, validate bool) (helmkube.ResourceList, error) {
	resources, err := c.Client.Build(reader, validate)
	for _, object := range objectsOf(resources) {
		podspec.Redirect(object, c.mirror.Image, c.mirror.PullSecrets)
		kube.FoldStringData(object)
	}
	return resources, err
}

func (c *client) Wait(resources helmkube.ResourceList, _ time.Duration) error {
	return c.operation.AwaitReady(objectsOf(resources))
}

func (c *client) WatchUntilReady(resources helmkube.ResourceList, _ time.Duration) error {
	return c.operation.AwaitHook(objectsOf(resources))
}

// Update merges three ways even for custom resources, so that it mends drift in them.
func (c *client) Update(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.UpdateThreeWayMerge(original, target, force)
}

func (c *client) UpdateThreeWayMerge(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	attempted, err := c.Build(strings.NewReader(c.attempted), false)
	if err != nil {
		return &helmkube.Result{}, err
	}
	var base helmkube.ResourceList
	for _, info := range original {
		if target.Contains(info) || !c.spares(info) {
			base = append(base, cmp.Or(attempted.Get(info), info))
		}
	}
	return c.Client.UpdateThreeWayMerge(base, target, force)
}

func (c *client) DeleteWithPropagationPolicy(resources helmkube.ResourceList, policy metav1.DeletionPropagation) (*helmkube.Result, []error) {
	doomed := slices.DeleteFunc(slices.Clone(resources), c.spares)
	if len(doomed) == 0 {
		return &helmkube.Result{}, nil
	}
	return c.Client.DeleteWithPropagationPolicy(doomed, policy)
}

func (c *client) spares(info *resource.Info) bool {
	object, ok := info.Object.(*unstructured.Unstructured)
	return ok && object.GetAnnotations()[release.HookAnnotation] == "" && c.operation.Spare(object)
}

// getter gives Helm our connection in place of a kubeconfig.
type getter struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
}

func newGetter(conn *kube.Conn, namespace string) *getter {
	cached := memory.NewMemCacheClient(conn.Typed.Discovery())
	return &getter{conn.Config, namespace, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}
}

func (g *getter) ToRESTConfig() (*rest.Config, error) { return kube.CopyConfig(g.config), nil }

func (g *getter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return g.discovery, nil
}

func (g *getter) ToRESTMapper() (meta.RESTMapper, error) { return g.mapper, nil }

func (g *getter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(), &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: g.namespace}})
}

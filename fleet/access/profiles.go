package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"
)

// Profiles finds clusters in a hub's inventory, where each has a ClusterProfile
// of its name. It reads v1alpha2, or v1alpha1 from a hub that serves only that.
type Profiles struct {
	// Hub is the cluster that holds the profiles. It is required.
	Hub *rest.Config
	// Namespace holds the inventory. Empty means "default".
	Namespace string
	// Providers are the plugins that the profiles may choose among.
	Providers Providers
}

// Config reads a cluster's profile and builds its config, as [Providers.Config]
// does. It then runs the plugin, and waits for it as long as ctx allows.
func (p Profiles) Config(ctx context.Context, cluster string) (*rest.Config, error) {
	if cluster == "" {
		return nil, errors.New("the cluster has no name, so no ClusterProfile is its own; name the cluster")
	}
	var profile v1alpha2.ClusterProfile
	place := fmt.Sprintf("ClusterProfile %s/%s", p.namespace(), cluster)
	err := p.read(ctx, &profile, func(profiles dynamic.ResourceInterface) (runtime.Unstructured, error) {
		return profiles.Get(ctx, cluster, metav1.GetOptions{})
	})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s: on the hub, %w; check the cluster's name and the inventory's namespace", place, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	config, err := p.Providers.Config(&profile)
	if err != nil {
		return nil, err
	}
	if err := signIn(ctx, config); err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return config, nil
}

// List returns the inventory's profiles, with their names and labels, in order of name.
func (p Profiles) List(ctx context.Context) ([]v1alpha2.ClusterProfile, error) {
	var list v1alpha2.ClusterProfileList
	err := p.read(ctx, &list, func(profiles dynamic.ResourceInterface) (runtime.Unstructured, error) {
		return profiles.List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return nil, fmt.Errorf("list the ClusterProfiles in %s: %w", p.namespace(), err)
	}
	return list.Items, nil
}

func (p Profiles) namespace() string { return cmp.Or(p.Namespace, metav1.NamespaceDefault) }

// read makes a request at the newest version that the hub serves. v1alpha1 has
// every field of v1alpha2, so the one type holds both.
func (p Profiles) read(ctx context.Context, into any, request func(dynamic.ResourceInterface) (runtime.Unstructured, error)) error {
	if p.Hub == nil {
		return errors.New("there is no hub to ask; set Profiles.Hub")
	}
	// Not rest.CopyConfig, which writes to the original's plugin.
	hub := *p.Hub
	hub.WarningHandlerWithContext = rest.NoWarnings{}
	silence(&hub, "the hub")
	if err := signIn(ctx, &hub); err != nil {
		return fmt.Errorf("sign in to the hub: %w", err)
	}
	client, err := dynamic.NewForConfig(&hub)
	if err != nil {
		return fmt.Errorf("the hub's config: %w", err)
	}
	resource := v1alpha2.ClusterProfileSchemeGroupVersionResource
	for _, resource.Version = range []string{v1alpha2.Version, "v1alpha1"} {
		answer, err := request(client.Resource(resource).Namespace(p.namespace()))
		if err == nil {
			return runtime.DefaultUnstructuredConverter.FromUnstructured(answer.UnstructuredContent(), into)
		}
		if !unserved(err) {
			return err
		}
	}
	return fmt.Errorf("the hub serves no %s; check that it is the hub, and install the CRD there", resource.GroupResource())
}

// unserved tells a missing API from a missing object, which the server names.
func unserved(err error) bool {
	var status *apierrors.StatusError
	if !apierrors.IsNotFound(err) || !errors.As(err, &status) {
		return false
	}
	details := status.ErrStatus.Details
	return details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err)
}

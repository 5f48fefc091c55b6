package mcs

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	mcsv1beta1 "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// A Cluster is one that an [Import] runs in.
type Cluster struct {
	// Name is required.
	Name string
	// Endpoints are required.
	Endpoints []Endpoint
}

// An Endpoint is a pod of a [Cluster], or a load balancer in front of its pods.
type Endpoint struct {
	// Address must be reachable from this cluster's pods. It is required.
	Address netip.Addr
	// Hostname also makes it HOSTNAME.CLUSTER.NAME.NAMESPACE.svc.clusterset.local.
	Hostname string
}

// mostEndpoints is the API's limit for one slice.
const mostEndpoints = 1000

func (i Import) validateClusters(errs *valid.Errors) {
	families := i.families()
	for n, cluster := range i.Clusters {
		at := field.NewPath("Clusters").Index(n)
		if errs.Label(at.Child("Name"), cluster.Name); slices.ContainsFunc(i.Clusters[:n], func(c Cluster) bool { return c.Name == cluster.Name }) {
			errs.Invalid(at.Child("Name"), cluster.Name, "an earlier cluster has this name; join the two")
		}
		if len(cluster.Endpoints) == 0 {
			errs.Required(at.Child("Endpoints"), "list the addresses of its pods or its load balancer")
		}
		for m, endpoint := range cluster.Endpoints {
			at, address := at.Child("Endpoints").Index(m), endpoint.Address
			errs.OptionalLabel(at.Child("Hostname"), endpoint.Hostname)
			switch errs.Address(at.Child("Address"), address); {
			case !address.IsValid():
			case !address.IsGlobalUnicast():
				errs.Invalid(at.Child("Address"), address.String(), "an endpoint cannot be a loopback, link-local or multicast address; use one that pods can reach")
			case !slices.Contains(families, familyOf(address)):
				errs.Invalid(at.Child("Address"), address.String(), "IPs has no address of this family; add one")
			}
		}
	}
}

// EndpointSlices returns those that a controller would write: one for each cluster and IP family.
func (i Import) EndpointSlices() ([]*discoveryv1.EndpointSlice, error) {
	if err := i.validate(); err != nil {
		return nil, err
	}
	return i.endpointSlices(), nil
}

func (i Import) endpointSlices() []*discoveryv1.EndpointSlice {
	var all []*discoveryv1.EndpointSlice
	for _, cluster := range i.Clusters {
		for _, family := range i.families() {
			endpoints := slices.DeleteFunc(slices.Clone(cluster.Endpoints), func(e Endpoint) bool { return familyOf(e.Address) != family })
			for n, some := range slices.Collect(slices.Chunk(endpoints, mostEndpoints)) {
				all = append(all, i.slice(cluster.Name, family, n, some))
			}
		}
	}
	return all
}

func (i Import) slice(cluster string, family corev1.IPFamily, n int, endpoints []Endpoint) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		TypeMeta: metav1.TypeMeta{APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice"},
		ObjectMeta: metav1.ObjectMeta{
			// Neither name can hold a dot, so no two imports have a slice in common.
			Name: fmt.Sprintf("%s.%s.%s-%d", i.Name, cluster, strings.ToLower(string(family)), n), Namespace: i.Namespace,
			Labels: map[string]string{mcsv1beta1.LabelServiceName: i.Name, mcsv1beta1.LabelSourceCluster: cluster, discoveryv1.LabelManagedBy: format.Group},
		},
		AddressType: discoveryv1.AddressType(family),
	}
	if service := i.derived(); service != "" {
		slice.Labels[discoveryv1.LabelServiceName] = service
	}
	for _, p := range i.Ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{
			Name: new(p.Name), Port: new(cmp.Or(p.Target, p.Number)), Protocol: new(p.protocol()), AppProtocol: optional(p.AppProtocol),
		})
	}
	for _, e := range endpoints {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses: []string{e.Address.String()}, Hostname: optional(e.Hostname), Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
		})
	}
	return slice
}

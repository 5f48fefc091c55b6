package linkerd

import (
	"cmp"
	"errors"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/catalog"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/valid"
)

// Releases returns the Helm releases as written, in order, with nothing derived.
// They expect the issuer in the Secret "linkerd-identity-issuer".
func (i Install) Releases() ([]corbel.Release, error) { return i.releases(false) }

func (i Install) releases(external bool) ([]corbel.Release, error) {
	if err := i.validate(external); err != nil {
		return nil, err
	}
	multicluster := i.MultiCluster
	if i.Gateway != nil {
		multicluster = cmp.Or(multicluster, &Component{})
	}
	var releases []corbel.Release
	var errs []error
	for _, part := range []struct {
		field           string
		component       *Component
		chart           catalog.Chart
		name, namespace string
		values          func() fit.Values
	}{
		{"CNI", i.CNI, catalog.LinkerdCNI, cniNamespace, cniNamespace, func() fit.Values { return nil }},
		{"CRDs", &i.CRDs, catalog.LinkerdCRDs, "", i.namespace(), func() fit.Values { return nil }},
		{"ControlPlane", &i.ControlPlane, catalog.LinkerdControlPlane, "", i.namespace(), i.controlPlaneValues},
		{"Viz", i.Viz, catalog.LinkerdViz, "", vizNamespace, i.vizValues},
		{"MultiCluster", multicluster, catalog.LinkerdMulticluster, "", multiclusterNamespace, i.multiclusterValues},
	} {
		if part.component == nil {
			continue
		}
		release, err := corbel.Release{
			Name: cmp.Or(part.component.Name, part.name, string(part.chart)), Namespace: part.namespace, Chart: string(part.chart), Version: i.Version,
			Source: cmp.Or[corbel.Source](i.Source, corbel.Repository("https://helm.linkerd.io/edge")), Values: corbel.Values(part.values()),
		}.WithValues(part.component.Values)
		releases = append(releases, release)
		errs = append(errs, valid.Rename(err, map[string]string{"Name": part.field + ".Name", "Values": part.field + ".Values"}))
	}
	return releases, errors.Join(errs...)
}

func (i Install) validate(external bool) error {
	var errs valid.Errors
	errs.Version(field.NewPath("Version"), i.Version, "2026.8.3")
	errs.OptionalLabel(field.NewPath("Namespace"), i.Namespace)
	if !external || !i.Trust.IsZero() {
		i.validateTrust(&errs)
	}
	errs.OptionalName(field.NewPath("TrustDomain"), i.TrustDomain)
	errs.OptionalName(field.NewPath("ClusterDomain"), i.ClusterDomain)
	for n, namespace := range i.Namespaces {
		at := field.NewPath("Namespaces").Index(n)
		if validateEnrolled(&errs, at, namespace); namespace == i.namespace() {
			errs.Invalid(at, namespace, "the control plane brings its own proxies; remove it")
		}
	}
	i.DefaultAccess.validate(&errs, field.NewPath("DefaultAccess"))
	errs.Prefixes(field.NewPath("Networks"), i.Networks)
	for name, list := range map[string]corev1.ResourceList{"Requests": i.ProxyResources.Requests, "Limits": i.ProxyResources.Limits} {
		for resource := range list {
			valid.OneOf(&errs, field.NewPath("ProxyResources", name), resource, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage)
		}
	}
	if i.Gateway != nil {
		errs.Annotations(field.NewPath("Gateway", "Annotations"), i.Gateway.Annotations)
		errs.Prefixes(field.NewPath("Gateway", "From"), i.Gateway.From)
	}
	return errs.Err()
}

func (i Install) controlPlaneValues() fit.Values {
	v := fit.Values{}
	i.setTrust(v)
	v.Optional("identityTrustDomain", i.TrustDomain)
	v.Optional("clusterDomain", i.ClusterDomain)
	v.Optional("clusterNetworks", commaSeparated(i.Networks))
	v.Optional("cniEnabled", i.CNI != nil)
	v.Optional("proxy.defaultInboundPolicy", i.DefaultAccess)
	if i.HighAvailability {
		v.Set("highAvailability", true)
		v.Set("controllerReplicas", replicas)
		v.Set("enablePodAntiAffinity", true)
		v.Set("enablePodDisruptionBudget", true)
		v.Set("webhookFailurePolicy", "Fail")
		// With a replica on each node, a surge would have nowhere to go.
		v.Set("deploymentStrategy.rollingUpdate.maxUnavailable", 1)
		for key, memory := range map[corbel.Path]string{
			"destinationResources": "50Mi", "proxyInjectorResources": "50Mi", "spValidatorResources": "50Mi", "identityResources": "10Mi", "proxy.resources": "20Mi",
		} {
			v.Set(key, tree.Map{"cpu": tree.Map{"request": "100m"}, "memory": tree.Map{"request": memory, "limit": "250Mi"}})
		}
	}
	if len(i.ProxyResources.Requests)+len(i.ProxyResources.Limits) > 0 {
		v.Set("proxy.resources", tree.Map{})
	}
	for bound, list := range map[string]corev1.ResourceList{"request": i.ProxyResources.Requests, "limit": i.ProxyResources.Limits} {
		for resource, quantity := range list {
			v.Set(corbel.Path(tree.Join("proxy", "resources", string(resource), bound)), quantity.String())
		}
	}
	return v
}

// replicas is how many of everything a highly available mesh runs.
const replicas = 3

// extensionValues tell an extension where the control plane is.
func (i Install) extensionValues() fit.Values {
	v := fit.Values{}
	v.Optional("linkerdNamespace", i.Namespace)
	if _, trust := i.domains(); trust != defaultDomain {
		v.Set("identityTrustDomain", trust)
	}
	v.Optional("enablePodAntiAffinity", i.HighAvailability)
	return v
}

func (i Install) vizValues() fit.Values {
	v := i.extensionValues()
	if cluster, trust := i.domains(); cluster != defaultDomain {
		v.Set("clusterDomain", cluster)
		v.Set("identityTrustDomain", trust)
	}
	if i.HighAvailability {
		v.Set("enablePodDisruptionBudget", true)
		v.Set("tap.replicas", replicas)
	}
	return v
}

func (i Install) multiclusterValues() fit.Values {
	v := i.extensionValues()
	v.Set("gateway.enabled", i.Gateway != nil)
	if g := i.Gateway; g != nil {
		v.Optional("gateway.loadBalancerClass", g.LoadBalancerClass)
		v.Optional("gateway.serviceAnnotations", g.Annotations)
		v.Optional("gateway.loadBalancerSourceRanges", g.From)
	}
	if i.HighAvailability {
		v.Set("gateway.replicas", replicas)
		v.Set("controllerDefaults.replicas", replicas)
		v.Set("controllerDefaults.enablePodAntiAffinity", true)
	}
	return v
}

func commaSeparated(prefixes []netip.Prefix) string {
	texts := make([]string, len(prefixes))
	for n, prefix := range prefixes {
		texts[n] = prefix.String()
	}
	return strings.Join(texts, ",")
}

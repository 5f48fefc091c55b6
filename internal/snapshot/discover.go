package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/kube"
)

// A collection is the objects of one kind that are worth reading.
type collection struct {
	kube.Resource
	kind           schema.GroupKind
	labels, fields string
	page           int64
	// releases says that the objects are Helm's records.
	releases bool
}

const (
	page = 250
	// smallPage is for objects that may be a megabyte each.
	smallPage = 25
)

// passedOver are records of what has happened, which are many and say nothing of the configuration.
// An empty list is the whole group.
var passedOver = map[string][]string{
	"":                             {"Event", "ComponentStatus", "PodTemplate"},
	"apps":                         {"ControllerRevision"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "PodCertificateRequest"},
	"coordination.k8s.io":          nil,
	"events.k8s.io":                nil,
	"flowcontrol.apiserver.k8s.io": nil,
	"networking.k8s.io":            {"IPAddress"},
	"resource.k8s.io":              {"ResourceSlice"},
	"storage.k8s.io":               {"VolumeAttachment", "CSIStorageCapacity"},

	"acme.cert-manager.io":                  nil,
	"aquasecurity.github.io":                nil,
	"argoproj.io":                           {"Workflow", "WorkflowTaskResult", "AnalysisRun"},
	"cert-manager.io":                       {"CertificateRequest"},
	"cilium.io":                             {"CiliumEndpoint", "CiliumEndpointSlice", "CiliumIdentity"},
	"crd.projectcalico.org":                 {"IPAMBlock", "IPAMHandle", "BlockAffinity"},
	"openreports.io":                        nil,
	"projectcalico.org":                     {"BlockAffinity", "Profile"},
	"reports.kyverno.io":                    nil,
	"spdx.softwarecomposition.kubescape.io": nil,
	"tekton.dev":                            {"PipelineRun", "TaskRun"},
	"wgpolicyk8s.io":                        nil,
}

func isPassedOver(kind schema.GroupKind) bool {
	kinds, listed := passedOver[kind.Group]
	return listed && (kinds == nil || slices.Contains(kinds, kind.Kind)) || strings.HasSuffix(kind.Group, "metrics.k8s.io")
}

func (r *reader) discover() ([]collection, error) {
	lists, err := r.conn.Typed.Discovery().ServerPreferredResources()
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for version := range partial.Groups {
			r.miss(check.Unread{Group: version.Group, Why: "its API server does not answer; see APIService " + version.Version + "." + version.Group})
		}
	} else if err != nil {
		return nil, fmt.Errorf("discover the APIs at %s: %w; check the context and its credentials", r.host(), err)
	}
	var collections []collection
	served := map[schema.GroupKind]bool{}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, fmt.Errorf("discover the APIs at %s: %w", r.host(), err)
		}
		for _, resource := range list.APIResources {
			kind := version.WithKind(resource.Kind).GroupKind()
			if slices.Contains(resource.Verbs, "list") && !isPassedOver(kind) && !served[kind] {
				served[kind] = true
				collections = append(collections, narrowed(collection{
					Resource: kube.Resource{GroupVersionResource: version.WithResource(resource.Name), Namespaced: resource.Namespaced}, kind: kind, page: page,
				})...)
			}
		}
	}
	// Calico's API server shows the objects that its CRDs store a second time.
	return slices.DeleteFunc(collections, func(c collection) bool {
		return c.kind.Group == "crd.projectcalico.org" && served[schema.GroupKind{Group: "projectcalico.org", Kind: c.kind.Kind}]
	}), nil
}

// narrowed has the server leave out the bulk of what would be dropped here.
func narrowed(c collection) []collection {
	switch c.kind {
	case gvk.Secret, gvk.ConfigMap:
		records := c
		records.labels, records.page, records.releases = "owner=helm,status=deployed", smallPage, true
		c.labels, c.page = "owner!=helm", 4*smallPage
		return []collection{c, records}
	case gvk.CRD:
		c.page = smallPage
	case schema.GroupKind{Kind: "Pod"}:
		c.labels, c.fields = "!pod-template-hash", "status.phase!=Succeeded,status.phase!=Failed"
	case schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}:
		c.labels = "!pod-template-hash"
	case schema.GroupKind{Kind: "Endpoints"}:
		c.labels = "endpoints.kubernetes.io/managed-by!=endpoint-controller"
	case schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:
		c.labels = "endpointslice.kubernetes.io/managed-by!=endpointslice-controller.k8s.io"
	}
	return []collection{c}
}

package importer

import (
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// differsFrom compares an item of the input with what was rendered for it, by what each means to a cluster.
func (it *item) differsFrom(out *item) (path string, differs bool) {
	switch {
	case it.manifest != nil:
		return "its version or source", it.manifest.Version != out.manifest.Version || it.manifest.Source != out.manifest.Source
	case it.release != nil:
		if changed := changedValues(*it.release, out.release.Values); len(changed) > 0 {
			return tree.Join(changed[0]...), true
		}
		return "its chart, version or source", !sameChart(*it.release, *out.release)
	case reflect.DeepEqual(it.object, out.object):
		return "", false
	}
	return firstDifference(canonical(it.ref, it.object), canonical(it.ref, out.object))
}

func sameChart(a, b corbel.Release) bool {
	return a.Chart == b.Chart && a.Version == b.Version && a.Source == b.Source
}

// assumed has what a field means when it is absent, by the API's schema. A field is named
// with its parent, and "" stands for the top of the object.
var assumed = map[string]tree.Map{
	gvk.GatewayGroup: {
		"parentRefs.group": gvk.GatewayGroup, "parentRefs.kind": "Gateway", "parentRef.group": gvk.GatewayGroup, "parentRef.kind": "Gateway",
		"backendRefs.group": "", "backendRefs.kind": "Service", "backendRefs.weight": int64(1), "backendRef.group": "", "backendRef.kind": "Service",
		"certificateRefs.group": "", "certificateRefs.kind": "Secret", "clientCertificateRef.group": "", "clientCertificateRef.kind": "Secret",
		"tls.mode": "Terminate", "addresses.type": "IPAddress", "kinds.group": gvk.GatewayGroup,
		"allowedRoutes.namespaces": tree.Map{"from": "Same"}, "listeners.allowedRoutes": tree.Map{},
		"path.type": "PathPrefix", "path.value": "/", "matches.path": tree.Map{}, "rules.matches": []any{tree.Map{}},
		"headers.type": "Exact", "queryParams.type": "Exact", "method.type": "Exact", "requestRedirect.statusCode": int64(302),
		"cors.maxAge": int64(5), "sessionPersistence.type": "Cookie", "validation.mode": "AllowValidOnly",
	},
	"storage.k8s.io":    {".reclaimPolicy": "Delete", ".volumeBindingMode": "Immediate", ".allowVolumeExpansion": false, ".parameters": tree.Map{}},
	"":                  {"spec.volumeMode": "Filesystem"},
	"networking.k8s.io": {"ports.protocol": "TCP", "spec.podSelector": tree.Map{}, "podSelector.matchLabels": tree.Map{}, "namespaceSelector.matchLabels": tree.Map{}},
	"cert-manager.io":   {"issuerRef.kind": "Issuer", "issuerRef.group": "cert-manager.io"},
	"cilium.io":         {"spec.disabled": false, "spec.externalIPs": false, "spec.allowFirstLastIPs": "Yes", "spec.serviceSelector": tree.Map{}},
}

// canonical returns a copy of an object without the fields that only restate a default.
func canonical(ref corbel.Ref, object tree.Map) tree.Map {
	object = copyOf(object)
	if builders[ref.GroupKind().String()] == nil {
		return object
	}
	if spec := tree.As[tree.Map](object, "spec"); ref.Kind == "NetworkPolicy" && spec != nil {
		ingress, egress := isolates(object)
		spec["policyTypes"] = tree.Map{"Ingress": ingress, "Egress": egress}
	}
	strip(object, "", assumed[ref.Group])
	return object
}

func strip(node any, parent string, defaults tree.Map) {
	for _, child := range tree.As[[]any](node) {
		strip(child, parent, defaults)
	}
	fields := tree.As[tree.Map](node)
	for key, value := range fields {
		if key != "parameters" && !strings.HasSuffix(key, "abels") && key != "annotations" { // Their keys are the user's.
			strip(value, key, defaults)
		}
		list, isList := value.([]any)
		usual, hasDefault := defaults[parent+"."+key]
		switch written, _ := value.(string); {
		case value == nil, isList && len(list) == 0, hasDefault && reflect.DeepEqual(value, usual),
			(parent == "metadata" || key == "podSelector" && fields["namespaceSelector"] != nil) && reflect.DeepEqual(value, tree.Map{}):
			delete(fields, key)
		case parent == "timeouts" || key == "backoff" || key == "absoluteTimeout":
			if duration, err := time.ParseDuration(written); err == nil {
				fields[key] = duration.String()
			}
		case parent == "requests":
			if size, err := resource.ParseQuantity(tree.Format(value)); err == nil {
				fields[key] = size.String()
			}
		}
	}
}

// Package gvk tells the API kind of a Go type without a runtime.Scheme, which
// would link every Kubernetes type into every program.
package gvk

import (
	"path"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// irregularGroups are the folders of k8s.io/api whose group is not "<folder>.k8s.io".
var irregularGroups = map[string]string{
	"core":              "",
	"apps":              "apps",
	"autoscaling":       "autoscaling",
	"batch":             "batch",
	"extensions":        "extensions",
	"policy":            "policy",
	"rbac":              "rbac.authorization.k8s.io",
	"flowcontrol":       "flowcontrol.apiserver.k8s.io",
	"apiserverinternal": "internal.apiserver.k8s.io",
}

var groupsByPackage = map[string]string{
	"sigs.k8s.io/gateway-api/apis":                          "gateway.networking.k8s.io",
	"sigs.k8s.io/gateway-api/apisx":                         "gateway.networking.x-k8s.io",
	"istio.io/client-go/pkg/apis/networking":                "networking.istio.io",
	"istio.io/client-go/pkg/apis/security":                  "security.istio.io",
	"istio.io/client-go/pkg/apis/telemetry":                 "telemetry.istio.io",
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions": "apiextensions.k8s.io",
}

// Of returns the kind of a Kubernetes, Gateway API or Istio type. For any other
// type only Kind is filled, and known is false.
func Of(t reflect.Type) (kind schema.GroupVersionKind, known bool) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	parent, version := path.Dir(t.PkgPath()), path.Base(t.PkgPath())
	group, known := groupsByPackage[parent]
	if folder, builtIn := strings.CutPrefix(parent, "k8s.io/api/"); builtIn {
		if group, known = irregularGroups[folder]; !known {
			group, known = folder+".k8s.io", true
		}
	}
	if !known {
		return schema.GroupVersionKind{Kind: t.Name()}, false
	}
	return schema.GroupVersionKind{Group: group, Version: version, Kind: t.Name()}, true
}

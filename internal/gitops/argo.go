package gitops

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

// Application is Argo CD's kind.
var Application = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"}

// Argo CD's names.
const (
	ArgoWave      = "argocd.argoproj.io/sync-wave"
	ArgoOptions   = "argocd.argoproj.io/sync-options"
	ArgoFinalizer = "resources-finalizer.argocd.argoproj.io"
	ArgoInCluster = "https://kubernetes.default.svc"
	ArgoConfigMap = "argocd-cm"
	// ApplicationHealthKey is the key of argocd-cm without which a wave does not wait for an Application.
	ApplicationHealthKey = "resource.customizations.health.argoproj.io_Application"
)

// ApplicationHealth is that key's value. An Application can be Healthy before a
// sync has made anything, and OutOfSync for good if its chart makes random values.
const ApplicationHealth = `local status = obj.status or {}
local health, sync, operation = status.health or {}, status.sync or {}, status.operationState or {}
local applied = sync.status == "Synced" or operation.phase == "Succeeded"
if health.status == nil or health.status == "Healthy" and not applied then
  return {status = "Progressing", message = "it has not synced yet"}
end
return {status = health.status, message = health.message or ""}
`

// ArgoSource returns an Application's source for a release.
func ArgoSource(r corbel.Release) (tree.Map, error) {
	address, _, err := repositoryOf(r)
	helm, values := tree.Map{"releaseName": r.Name}, tree.Map(r.Values)
	hasNull := false
	tree.Walk(values, func(_ []string, value any) { hasNull = hasNull || value == nil })
	switch {
	case hasNull: // A patch of the Application would drop a null from valuesObject.
		var text strings.Builder
		err = errors.Join(err, yamldoc.Encode(&text, values))
		helm["values"] = text.String()
	case len(values) > 0:
		helm["valuesObject"] = values
	}
	return tree.Map{"repoURL": strings.TrimPrefix(address, "oci://"), "chart": r.Chart, "targetRevision": r.Version, "helm": helm}, err
}

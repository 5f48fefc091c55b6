package gitops

// SveltosInstantiate is the annotation that makes a ConfigMap or Secret an event's template.
const SveltosInstantiate = "projectsveltos.io/instantiate"

// The labels by which Argo CD tracks objects: its own default, and its chart's.
const (
	ArgoDefaultLabel = "app.kubernetes.io/instance"
	ArgoChartLabel   = "argocd.argoproj.io/instance"
)

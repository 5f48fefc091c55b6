apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: arc
  namespace: argocd
spec:
  project: default
  destination: {name: in-cluster, namespace: arc-systems}
  syncPolicy:
    automated: {prune: true}
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: ghcr.io/actions/actions-runner-controller-charts
    chart: gha-runner-scale-set-controller
    targetRevision: 0.14.2

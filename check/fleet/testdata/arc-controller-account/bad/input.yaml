apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: runners
  namespace: argocd
spec:
  project: default
  destination: {name: in-cluster, namespace: arc-runners}
  syncPolicy:
    automated: {prune: true}
    syncOptions: [ServerSideApply=true]
  source:
    repoURL: ghcr.io/actions/actions-runner-controller-charts
    chart: gha-runner-scale-set
    targetRevision: 0.14.2
    helm:
      valuesObject:
        githubConfigUrl: https://github.com/example/shop
        githubConfigSecret: github

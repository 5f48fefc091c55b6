apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: podinfo
  namespace: argocd
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {prune: true}
    syncOptions: [ServerSideApply=true]
  source:
    repoURL: https://charts.example.com
    chart: podinfo
    targetRevision: 6.14.0
    helm:
      values: |
        replicaCount: 3
      valuesObject:
        logLevel: info

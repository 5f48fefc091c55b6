apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  admin.enabled: "false"
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: database
  namespace: argocd
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {prune: true}
    syncOptions: [ServerSideApply=true]
  source:
    repoURL: https://charts.example.com
    chart: database
    targetRevision: 1.0.0
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {prune: true}
    syncOptions: [ServerSideApply=true]
  source:
    repoURL: https://charts.example.com
    chart: web
    targetRevision: 1.0.0

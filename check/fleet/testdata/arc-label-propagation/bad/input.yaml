apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  application.resourceTrackingMethod: label
---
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
    syncOptions: [ServerSideApply=true]
  source:
    repoURL: ghcr.io/actions/actions-runner-controller-charts
    chart: gha-runner-scale-set-controller
    targetRevision: 0.14.2
    helm:
      valuesObject:
        flags:
          excludeLabelPropagationPrefixes: [argocd.argoproj.io/instance]
---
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
        controllerServiceAccount: {name: arc-gha-rs-controller, namespace: arc-systems}

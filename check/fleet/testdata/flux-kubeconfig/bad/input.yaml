apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: OCIRepository, name: platform}
  kubeConfig:
    secretRef:
      name: staging-sveltos-kubeconfig
---
apiVersion: v1
kind: Secret
metadata: {name: staging-sveltos-kubeconfig, namespace: flux-system}
stringData:
  kubeconfig: "{kind: Config}"

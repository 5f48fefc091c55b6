apiVersion: corbel.dev/v1
kind: Bundle
facts: {name: edge, distribution: k3s}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: istio-cni
  namespace: istio-system
spec:
  chart:
    spec: {chart: cni, version: 1.31.0}

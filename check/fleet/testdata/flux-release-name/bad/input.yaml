apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: podinfo, namespace: flux-system}
spec:
  interval: 10m
  chart:
    spec: {chart: podinfo, version: 6.14.0, sourceRef: {kind: HelmRepository, name: charts}}
  targetNamespace: shop

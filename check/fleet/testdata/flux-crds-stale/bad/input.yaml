apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: strimzi, namespace: flux-system}
spec:
  interval: 10m
  chart:
    spec: {chart: strimzi-kafka-operator, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}
  upgrade:
    cleanupOnFail: true

apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: team-a, namespace: team-a}
spec:
  interval: 30m
  chart:
    spec:
      chart: vcluster
      version: 0.36.1
      sourceRef: {kind: HelmRepository, name: loft, namespace: flux-system}
  values:
    policies: {podSecurityStandard: restricted}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: loft, namespace: flux-system}
spec: {interval: 24h, url: "https://charts.loft.sh"}

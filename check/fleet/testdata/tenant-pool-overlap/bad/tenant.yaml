apiVersion: cilium.io/v2alpha1
kind: CiliumPodIPPool
metadata: {name: default}
spec:
  ipv4: {cidrs: [10.10.0.0/16], maskSize: 27}
---
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata: {name: team-a}
spec:
  blocks:
    - {start: 10.10.20.80, stop: 10.10.20.90}
  serviceSelector:
    matchLabels: {io.kubernetes.service.namespace: team-a}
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
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: loft, namespace: flux-system}
spec: {interval: 24h, url: "https://charts.loft.sh"}

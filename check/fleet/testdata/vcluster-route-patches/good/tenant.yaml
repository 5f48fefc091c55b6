apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: team-d, namespace: team-d}
spec:
  interval: 30m
  chart:
    spec:
      chart: vcluster
      version: 0.36.1
      sourceRef: {kind: HelmRepository, name: loft, namespace: flux-system}
  values:
    controlPlane:
      statefulSet:
        annotations: {corbel.dev/vcluster-plan: free}
    sync:
      toHost:
        customResources:
          gateways.gateway.networking.k8s.io: {enabled: true}
          httproutes.gateway.networking.k8s.io:
            enabled: true
            patches:
              - path: spec.parentRefs[*].name
                reference: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway}
              - path: spec.rules[*].backendRefs[*].name
                reference: {apiVersion: v1, kind: Service}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: loft, namespace: flux-system}
spec: {interval: 24h, url: "https://charts.loft.sh"}

apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public, namespace: shop}
spec:
  gatewayClassName: traefik
  listeners:
  - {name: http, port: 8000, protocol: HTTP}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: traefik, namespace: traefik}
spec:
  chart:
    spec: {chart: traefik, version: 41.3.0}
  upgrade: {crds: CreateReplace}
  values:
    providers:
      kubernetesGateway: {enabled: true}

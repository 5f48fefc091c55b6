apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: gateway-helm, namespace: envoy-gateway-system}
spec:
  chart:
    spec: {chart: gateway-helm, version: v1.9.1}
  upgrade: {crds: CreateReplace}
  values:
    config:
      envoyGateway:
        extensionApis: {enableBackend: true}
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: Backend
metadata: {name: pay, namespace: shop}
spec:
  endpoints:
  - fqdn: {hostname: pay.example.com, port: 443}

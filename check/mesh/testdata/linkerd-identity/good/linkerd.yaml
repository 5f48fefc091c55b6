apiVersion: corbel.dev/v1
kind: Release
name: linkerd-control-plane
namespace: linkerd
chart: linkerd-control-plane
version: 2026.8.3
values:
  identity:
    externalCA: true
    issuer: {scheme: kubernetes.io/tls}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: linkerd-identity-issuer, namespace: linkerd}
spec:
  secretName: linkerd-identity-issuer
  commonName: identity.linkerd.cluster.local
  issuerRef: {kind: ClusterIssuer, name: root}
  isCA: true
  privateKey: {algorithm: ECDSA}

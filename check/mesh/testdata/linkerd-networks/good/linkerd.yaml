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
  clusterNetworks: 10.0.0.0/8,34.118.224.0/20
---
apiVersion: corbel.dev/v1
kind: Bundle
facts:
  network: {pods: [10.64.0.0/14], services: [34.118.224.0/20]}

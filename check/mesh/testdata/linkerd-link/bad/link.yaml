apiVersion: corbel.dev/v1
kind: Release
name: linkerd-multicluster
namespace: linkerd-multicluster
chart: linkerd-multicluster
version: 2026.8.3
values:
  gateway: {enabled: false}
  controllers:
    - link: {ref: {name: west}}
---
apiVersion: multicluster.linkerd.io/v1alpha3
kind: Link
metadata: {name: east, namespace: linkerd-multicluster}
spec:
  targetClusterName: east
  clusterCredentialsSecret: cluster-credentials-east

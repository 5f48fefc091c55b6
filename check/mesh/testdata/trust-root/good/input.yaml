apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: istiod
  namespace: istio-system
spec:
  chart:
    spec: {chart: istiod, version: 1.31.0}
  values:
    global:
      meshID: shop
      network: flat
      multiCluster: {clusterName: east}
---
apiVersion: v1
kind: Secret
metadata:
  name: istio-remote-secret-west
  namespace: istio-system
  labels:
    istio/multiCluster: "true"
stringData:
  west: |
    clusters: [{name: west, cluster: {server: "https://west.example.com:6443"}}]
---
apiVersion: v1
kind: Secret
metadata:
  name: cacerts
  namespace: istio-system
stringData:
  ca-cert.pem: |
    -----BEGIN CERTIFICATE-----
    MIIBdDCCARqgAwIBAgIUQ281ZCQqtl89OmC8l5/WWCHMPBUwCgYIKoZIzj0EAwIw
    DjEMMAoGA1UEAwwDb2xkMCAXDTI2MTIyNTEyNDY0MVoYDzIxMjUwNzE5MTI0NjQx
    WjAPMQ0wCwYDVQQDDARlYXN0MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEKMqy
    96y2GYjT2NjPs3ipBdSyN8/xji11xmKI3s4o1xGY/WeGC50k19UlFReADaQqKOoe
    hrqKm5n/JZsZTnEhTKNTMFEwHQYDVR0OBBYEFDq3iiml8rpUbv5t/g3tWDH2eGO1
    MB8GA1UdIwQYMBaAFKXF/onLSu2fs2YzAvvabFS1ZGA5MA8GA1UdEwEB/wQFMAMB
    Af8wCgYIKoZIzj0EAwIDSAAwRQIhAMq56iRHgloDg6XjvK8zkts5ZpETSdwzIUDi
    G5ieRZB5AiB2qZ98a1fxzSM0qq3YyBEmYd+XZgEhtBYJn+pr+FJBFg==
    -----END CERTIFICATE-----
  ca-key.pem: ${CA_KEY}
  cert-chain.pem: ${CA_CHAIN}
  root-cert.pem: |
    -----BEGIN CERTIFICATE-----
    MIIBcjCCARmgAwIBAgIUIqZmMIwxQi/kgT/kepmKFIj7NecwCgYIKoZIzj0EAwIw
    DjEMMAoGA1UEAwwDb2xkMCAXDTI2MTIyNTEyNDY0MVoYDzIxMjYxMjAxMTI0NjQx
    WjAOMQwwCgYDVQQDDANvbGQwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAAR0dKRW
    GvHzB5elbFMQBKkZuI4ypFyqRDRjLj9/umuG/xfZoYDWfyjMcOY5Ju+rz0U4TnCf
    bjZptg2vtYSqQQvOo1MwUTAdBgNVHQ4EFgQUpcX+ictK7Z+zZjMC+9psVLVkYDkw
    HwYDVR0jBBgwFoAUpcX+ictK7Z+zZjMC+9psVLVkYDkwDwYDVR0TAQH/BAUwAwEB
    /zAKBggqhkjOPQQDAgNHADBEAiBl+GQx0vltcu+HbfpIxOQhWsrP5+tHE8kZbsfE
    NBCbngIgHC2+gdPNpfkYkdlG5mhYMjMI4D/wW/upxUlqZoA3kLQ=
    -----END CERTIFICATE-----

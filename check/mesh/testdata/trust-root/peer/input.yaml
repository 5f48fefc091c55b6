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
      multiCluster: {clusterName: west}
---
apiVersion: v1
kind: Secret
metadata:
  name: istio-remote-secret-east
  namespace: istio-system
  labels:
    istio/multiCluster: "true"
stringData:
  east: |
    clusters: [{name: east, cluster: {server: "https://west.example.com:6443"}}]
---
apiVersion: v1
kind: Secret
metadata:
  name: cacerts
  namespace: istio-system
stringData:
  ca-cert.pem: |
    -----BEGIN CERTIFICATE-----
    MIIBdDCCARqgAwIBAgIUFuxuVaJ1vOqtJ+vRVaW4BTWwvhowCgYIKoZIzj0EAwIw
    DjEMMAoGA1UEAwwDb2xkMCAXDTI2MTIyNTEyNDY0MVoYDzIxMjUwNzE5MTI0NjQx
    WjAPMQ0wCwYDVQQDDAR3ZXN0MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAESjB8
    frHOP5k/DwIfzLxsyZK2NCkyNkOWRLoVSe9aOJ18wRhwiZ5CqGRqWwZvFk9RwDLa
    /B0cyJzrR7lLhyUNT6NTMFEwHQYDVR0OBBYEFJVKvjxaJW9m+y7i8NDBUkpxImxq
    MB8GA1UdIwQYMBaAFKXF/onLSu2fs2YzAvvabFS1ZGA5MA8GA1UdEwEB/wQFMAMB
    Af8wCgYIKoZIzj0EAwIDSAAwRQIgHwXpsEnpfsx8JYUb+ih7EIIgvSpZohpDFTG9
    EfsjQwUCIQC0cVDJBCZmiwmwtP/F2vS1cE0+zBdWyDyQEsXcGUFCHg==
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

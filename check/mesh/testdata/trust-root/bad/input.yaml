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
    MIIBdDCCARqgAwIBAgIUbaJUPlEXRa5CCesLY7NqhoxrWikwCgYIKoZIzj0EAwIw
    DjEMMAoGA1UEAwwDbmV3MCAXDTI2MTIyNTEyNDY0MVoYDzIxMjUwNzE5MTI0NjQx
    WjAPMQ0wCwYDVQQDDARlYXN0MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEnfcn
    its3PDxImfz2unOqF14pb0w9HFKn2GqddtdCDLPMcKYGYfXlO4p2yTfy/IvpzrjL
    0oRltvM7lwPll/mC/KNTMFEwHQYDVR0OBBYEFBs+3gR8aiJqq9fVO1nbcdZXYDvD
    MB8GA1UdIwQYMBaAFIn5hfpy8EXTBGPvbJ8u4pO03uNPMA8GA1UdEwEB/wQFMAMB
    Af8wCgYIKoZIzj0EAwIDSAAwRQIgZkrvDpwdN6LlFVOX0rJkEoVRJ5VKdFVeNigK
    5jkh9nACIQCeyGvgKQRmHtPlbjIoW6wDE848u3VBh2/T7wFB/mFReA==
    -----END CERTIFICATE-----
  ca-key.pem: ${CA_KEY}
  cert-chain.pem: ${CA_CHAIN}
  root-cert.pem: |
    -----BEGIN CERTIFICATE-----
    MIIBczCCARmgAwIBAgIUMrxABAGtpl7JOsWuZeOYCu3JHtowCgYIKoZIzj0EAwIw
    DjEMMAoGA1UEAwwDbmV3MCAXDTI2MTIyNTEyNDY0MVoYDzIxMjYxMjAxMTI0NjQx
    WjAOMQwwCgYDVQQDDANuZXcwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARLQ/Z+
    mYxeHXNZJzEMFzoXIEq9MBIjDsU503LxVeZDOcBxRpItJeK5gi1QM+/u+QVb/IdN
    fU60rjyVIgFipOwzo1MwUTAdBgNVHQ4EFgQUifmF+nLwRdMEY+9sny7ik7Te408w
    HwYDVR0jBBgwFoAUifmF+nLwRdMEY+9sny7ik7Te408wDwYDVR0TAQH/BAUwAwEB
    /zAKBggqhkjOPQQDAgNIADBFAiEA5DnCioVJMkEZM0KBmNXZju3cabZjFh9B5VxY
    qILhQhkCIGUkynj0wm8dlmA9OZhq7Wv5pRHS9ppet7ZfR19JwUzG
    -----END CERTIFICATE-----

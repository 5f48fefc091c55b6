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
    profile: ambient
    env: {AMBIENT_ENABLE_MULTI_NETWORK: "true"}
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
kind: Service
metadata:
  name: api
  namespace: shop
  labels:
    istio.io/global: "true"
spec:
  selector: {app: api}
  ports: [{name: http, port: 8080}]

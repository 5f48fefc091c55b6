apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {url: "https://charts.example.com"}
---
apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"login": "hunter-1"}}'}
stringData:
  values.yaml: "auth: {login: hunter-1}"
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: shop}
spec:
  chart: {spec: {chart: db, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: Secret, name: db}]
  values: {auth: {user: shop}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    tls: {key: "-----BEGIN PRIVATE KEY-----\nhunter-2\n-----END PRIVATE KEY-----\n"}
    extraObjects: [{apiVersion: v1, kind: Secret, metadata: {name: extra}, stringData: {pin: hunter-3}}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: queue, namespace: shop}
spec:
  chart: {spec: {chart: queue, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: ConfigMap, name: elsewhere}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: floating, namespace: shop}
spec:
  chart: {spec: {chart: floating, version: 2.x, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {replicas: 7}

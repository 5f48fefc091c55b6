apiVersion: v1
kind: Namespace
metadata:
  name: dev
  labels:
    istio.io/dataplane-mode: ambient
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  namespace: dev
spec:
  parentRefs:
    - {group: "", kind: Service, namespace: shop, name: api, port: 8080}
  rules: [{backendRefs: [{name: api, port: 8080}]}]

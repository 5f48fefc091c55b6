apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  namespace: shop
spec:
  parentRefs:
    - {group: "", kind: Service, name: api, port: 8080}
  rules: [{backendRefs: [{name: api, port: 8080}]}]

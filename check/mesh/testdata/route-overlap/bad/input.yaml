apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  namespace: shop
spec:
  parentRefs:
    - {group: "", kind: Service, name: api, port: 8080}
  rules: [{backendRefs: [{name: api, port: 8080}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: api
  namespace: shop
spec:
  hosts: [api]
  http:
    - route: [{destination: {host: api}}]

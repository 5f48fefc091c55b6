apiVersion: v1
kind: Service
metadata:
  name: legacy
  namespace: shop
spec:
  ports: [{name: https, port: 443}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: legacy
  namespace: shop
  labels:
    kubernetes.io/service-name: legacy
addressType: IPv4
ports: [{name: https, port: 443}]
endpoints: [{addresses: [192.0.2.10]}]

apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    linkerd.io/inject: enabled
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: shop
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata:
      labels: {app: api}
    spec:
      serviceAccountName: api
      containers:
        - name: api
          image: example.com/api
          ports: [{containerPort: 8080}]
          readinessProbe: {httpGet: {path: /ready, port: 8080}}
---
apiVersion: policy.linkerd.io/v1beta3
kind: Server
metadata:
  name: api
  namespace: shop
spec:
  podSelector: {matchLabels: {app: api}}
  port: 8080
  accessPolicy: all-unauthenticated
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  namespace: shop
spec:
  parentRefs:
    - {group: policy.linkerd.io, kind: Server, name: api}
  rules:
    - matches: [{path: {value: /v1}}, {path: {value: /ready}}]

apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: admin
  namespace: shop
spec:
  action: DENY
  rules:
    - to: [{operation: {paths: [/admin/*], ports: ["8080"]}}]

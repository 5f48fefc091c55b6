apiVersion: corbel.dev/v1
kind: Bundle
flows:
  - from: {namespace: shop, name: web}
    host: pay-0123.7d67968.vpc-lattice-svcs.eu-west-1.on.aws
    port: 443
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    istio-injection: enabled
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
        traffic.sidecar.istio.io/excludeOutboundIPRanges: 169.254.171.0/24
    spec:
      serviceAccountName: web
      containers:
        - name: web
          image: example.com/web
          ports: [{containerPort: 8080}]

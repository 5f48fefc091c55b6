apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop, namespace: edge}
spec:
  secretName: shop
  dnsNames: ["*.example.com"]
  issuerRef: {kind: ClusterIssuer, name: letsencrypt}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: letsencrypt}
spec:
  selfSigned: {}

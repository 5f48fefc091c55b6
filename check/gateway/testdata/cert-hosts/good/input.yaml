apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public, namespace: edge}
spec:
  gatewayClassName: envoy
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      hostname: shop.example.com
      tls:
        certificateRefs:
          - name: shop
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop, namespace: edge}
spec:
  secretName: shop
  dnsNames: ["*.example.com"]
  issuerRef: {kind: ClusterIssuer, name: letsencrypt}

apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public, namespace: edge}
spec:
  gatewayClassName: istio
  infrastructure:
    parametersRef: {group: "", kind: ConfigMap, name: proxies}
  listeners:
    - {name: http, protocol: HTTP, port: 80}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: proxies, namespace: istio-system}

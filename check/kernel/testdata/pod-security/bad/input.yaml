apiVersion: v1
kind: Namespace
metadata:
  name: edge
  labels: {pod-security.kubernetes.io/enforce: baseline}
---
apiVersion: v1
kind: Pod
metadata: {name: proxy, namespace: edge}
spec:
  securityContext:
    sysctls:
      - {name: net.core.somaxconn, value: "16384"}
  containers:
    - name: proxy
      image: example.com/proxy:1.0.0

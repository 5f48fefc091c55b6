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
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
allowedUnsafeSysctls: [net.ipv4.*]

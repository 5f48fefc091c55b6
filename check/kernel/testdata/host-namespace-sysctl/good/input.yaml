apiVersion: v1
kind: Pod
metadata: {name: proxy, namespace: edge}
spec:
  hostNetwork: false
  securityContext:
    sysctls:
      - {name: net.ipv4.ip_unprivileged_port_start, value: "0"}
  containers:
    - name: proxy
      image: example.com/proxy:1.0.0

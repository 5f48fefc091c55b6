apiVersion: v1
kind: Pod
metadata: {name: proxy, namespace: edge}
spec:
  securityContext:
    sysctls:
      - {name: vm.max_map_count, value: "262144"}
  containers:
    - name: proxy
      image: example.com/proxy:1.0.0

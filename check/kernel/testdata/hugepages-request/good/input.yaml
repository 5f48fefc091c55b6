apiVersion: v1
kind: Pod
metadata: {name: proxy, namespace: edge}
spec:
  containers:
    - name: proxy
      image: example.com/proxy:1.0.0
      resources:
        requests: {hugepages-2Mi: 2Gi, memory: 1Gi}
        limits: {hugepages-2Mi: 2Gi}

apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack:
  min: 2097152
  maxPerCore: 1
---
apiVersion: v1
kind: Node
metadata: {name: a}
status:
  capacity: {cpu: "64", memory: 256Gi}
  nodeInfo:
    kernelVersion: 6.12.40
    kubeletVersion: v1.36.1

apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: ipvs
---
apiVersion: v1
kind: Node
metadata: {name: a}
status:
  capacity: {cpu: "4", memory: 16Gi}
  nodeInfo:
    kernelVersion: 6.12.40
    kubeletVersion: v1.36.1

apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 110
---
apiVersion: v1
kind: Node
metadata: {name: a}
status:
  capacity: {cpu: "4", memory: 16Gi}
  nodeInfo:
    kernelVersion: 6.12.40
    kubeletVersion: v1.36.1
    swap: {capacity: 4294967296}

apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
kubeReserved: {memory: 2Gi}
systemReserved: {memory: 2Gi}
---
apiVersion: v1
kind: Node
metadata: {name: a}
status:
  capacity: {cpu: "2", memory: 4Gi}
  nodeInfo:
    kernelVersion: 6.12.40
    kubeletVersion: v1.36.1

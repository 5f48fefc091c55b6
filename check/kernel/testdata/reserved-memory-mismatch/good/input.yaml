apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
memoryManagerPolicy: Static
kubeReserved: {memory: 1Gi}
reservedMemory:
  - {numaNode: 0, limits: {memory: 1124Mi}}

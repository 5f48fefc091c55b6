apiVersion: corbel.dev/v1
kind: Bundle
facts:
  name: prod
  kubernetes: "1.35"
  nodePools:
    - {name: old, cgroupV1: true}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration

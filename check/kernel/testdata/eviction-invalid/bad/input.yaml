apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
evictionHard:
  memory.avaliable: 500Mi
  nodefs.available: 10 GB
  imagefs.available: 150%
mergeDefaultEvictionSettings: true

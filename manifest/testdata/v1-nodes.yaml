# The fields of format v1 that describe nodes further. Never change this either.
apiVersion: corbel.dev/v1
kind: Bundle
facts:
  name: prod
  nodePools:
    - {name: old, os: al2023, runtime: "containerd://2.1.4", cgroupV1: true, swap: 4Gi}
---
apiVersion: corbel.dev/v1
kind: Amendment
of: ConfigMap kube-system/kube-proxy
configValues: {key: config.conf, values: {mode: nftables}, readBy: DaemonSet.apps kube-system/kube-proxy}

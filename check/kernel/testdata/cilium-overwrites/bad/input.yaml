apiVersion: apps/v1
kind: DaemonSet
metadata: {name: tune, namespace: kube-system}
spec:
  selector: {matchLabels: {app: tune}}
  template:
    metadata: {labels: {app: tune}}
    spec:
      hostNetwork: true
      initContainers:
        - name: tune
          image: busybox:1.37.0
          securityContext: {privileged: true}
          command:
            - sh
            - -ec
            - |
              sysctl -w net.ipv4.tcp_congestion_control=bbr
      containers:
        - {name: hold, image: registry.k8s.io/pause:3.10}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cilium, namespace: kube-system}
spec:
  chart:
    spec: {chart: cilium, version: 1.20.5}
  values:
    bandwidthManager: {enabled: true, bbr: false}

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
              sysctl -w net.netfilter.nf_conntrack_max=4194304
      containers:
        - {name: hold, image: registry.k8s.io/pause:3.10}
---
apiVersion: v1
kind: Node
metadata: {name: a}
status:
  capacity: {cpu: "2", memory: 8Gi}
  nodeInfo:
    kernelVersion: 6.12.40
    kubeletVersion: v1.36.1

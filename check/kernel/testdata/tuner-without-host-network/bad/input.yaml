apiVersion: apps/v1
kind: DaemonSet
metadata: {name: tune, namespace: kube-system}
spec:
  selector: {matchLabels: {app: tune}}
  template:
    metadata: {labels: {app: tune}}
    spec:
      hostNetwork: false
      initContainers:
        - name: tune
          image: busybox:1.37.0
          securityContext: {privileged: true}
          command:
            - sh
            - -ec
            - |
              sysctl -w net.core.rmem_max=8388608
      containers:
        - {name: hold, image: registry.k8s.io/pause:3.10}

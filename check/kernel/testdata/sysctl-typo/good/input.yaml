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
              sysctl -w vm.max_map_count=262144
      containers:
        - {name: hold, image: registry.k8s.io/pause:3.10}

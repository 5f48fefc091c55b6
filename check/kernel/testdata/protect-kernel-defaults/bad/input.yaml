apiVersion: apps/v1
kind: DaemonSet
metadata: {name: tuning, namespace: kube-system}
spec:
  selector: {matchLabels: {app: tuning}}
  template:
    metadata: {labels: {app: tuning}}
    spec:
      hostNetwork: true
      containers:
        - name: tune
          image: busybox
          securityContext: {privileged: true}
          command:
            - sh
            - -c
            - |
              sysctl -w vm.max_map_count=262144
              sysctl -w kernel.panic=0
              sleep infinity
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
protectKernelDefaults: true

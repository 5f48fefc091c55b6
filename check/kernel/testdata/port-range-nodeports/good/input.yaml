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
              # For pods on the host network.
              sysctl -w 'net.ipv4.ip_local_port_range=1024 65535'
              sysctl -w net.ipv4.ip_local_reserved_ports=30000-32767
      containers:
        - {name: hold, image: registry.k8s.io/pause:3.10}

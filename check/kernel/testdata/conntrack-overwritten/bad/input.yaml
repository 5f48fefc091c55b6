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
              sysctl -w net.netfilter.nf_conntrack_max=2097152
              sleep infinity
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: nftables

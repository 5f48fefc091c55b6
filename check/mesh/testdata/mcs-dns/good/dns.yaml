apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local clusterset.local in-addr.arpa {
            multicluster clusterset.local
        }
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      serviceAccountName: coredns
      volumes: [{name: config, configMap: {name: coredns}}]
      containers:
        - name: coredns
          image: registry.k8s.io/coredns/coredns:v1.12.2
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:coredns"}
rules:
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [multicluster.x-k8s.io], resources: [serviceimports], verbs: [list, watch]}

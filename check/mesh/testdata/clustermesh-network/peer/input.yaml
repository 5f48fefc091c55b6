apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cilium
  namespace: kube-system
spec:
  chart:
    spec: {chart: cilium, version: 1.20.5}
  values:
    cluster:
      name: west
      id: 2
    ipam:
      operator:
        clusterPoolIPv4PodCIDRList: [10.65.0.0/16]
    clustermesh:
      useAPIServer: true
      config:
        enabled: true
        clusters: [{name: east, address: east.example.com, port: 2379}]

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
      name: east
      id: 2
    ipam:
      operator:
        clusterPoolIPv4PodCIDRList: [10.64.0.0/16]
    clustermesh:
      useAPIServer: true
      config:
        enabled: true
        clusters: [{name: west, address: west.example.com, port: 2379}]

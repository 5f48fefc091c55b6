apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: csi-driver-nfs, namespace: kube-system}
spec:
  chart: {spec: {chart: csi-driver-nfs, version: 4.13.0, sourceRef: {kind: HelmRepository, name: elsewhere}}}

apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata: {name: copies}
driver: efs.csi.aws.com
deletionPolicy: Retain
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: snapshot-controller, namespace: kube-system}
spec:
  chart: {spec: {chart: snapshot-controller, version: 5.2.0}}

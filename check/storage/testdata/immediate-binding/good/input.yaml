apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disks}
provisioner: pd.csi.storage.gke.io
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: Node
metadata:
  name: in-north
  labels: {topology.kubernetes.io/zone: north}
---
apiVersion: v1
kind: Node
metadata:
  name: in-south
  labels: {topology.kubernetes.io/zone: south}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: pd.csi.storage.gke.io}

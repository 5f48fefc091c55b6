apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  storageClassName: ""
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
  volumeName: old
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: old}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteMany]
  csi: {driver: s3.csi.aws.com, volumeHandle: logs, volumeAttributes: {bucketName: logs}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: s3.csi.aws.com}

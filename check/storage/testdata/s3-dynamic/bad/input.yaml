apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  storageClassName: buckets
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: buckets}
provisioner: s3.csi.aws.com
parameters:
  bucketName: "logs"
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: s3.csi.aws.com}

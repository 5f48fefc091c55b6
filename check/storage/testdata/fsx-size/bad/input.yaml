apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  storageClassName: lustre
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 2500Gi}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: lustre}
provisioner: fsx.csi.aws.com
parameters:
  subnetId: "subnet-0a1b"
  securityGroupIds: "sg-0a1b"
  deploymentType: "SCRATCH_2"
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: fsx.csi.aws.com}

apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: shared}
provisioner: efs.csi.aws.com
parameters:
  provisioningMode: "efs-ap"
  fileSystemId: "fs-0a1b"
  directoryPerms: "700"
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: efs.csi.aws.com}

apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: aws-ebs-csi-driver, namespace: kube-system}
spec:
  chart: {spec: {chart: aws-ebs-csi-driver, version: 2.64.0}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: backup
  namespace: shop
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/backup"}

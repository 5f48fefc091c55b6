apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ClusterProfile
metadata:
  name: my-cluster-1
  namespace: fleet
spec:
  clusterManager:
    name: EKS-Fleet
status:
  accessProviders:
    - name: eks
      cluster:
        server: https://0123abcd.gr7.ap-northeast-1.eks.amazonaws.com

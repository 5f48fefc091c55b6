apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
name: imagevolume
featureGates:
  ImageVolume: true
nodes:
  - role: control-plane
    image: kindest/node:v1.33.1

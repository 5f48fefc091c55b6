apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    istio.io/dataplane-mode: ambient
  annotations:
    linkerd.io/inject: enabled

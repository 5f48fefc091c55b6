apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    corbel.dev/ignore: |
      schema/unknown-feild: a newer server has it
      cilium-cni-exclusive: Multus runs here
      storage/no-such-thing-at-all: it is scratch space

apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    corbel.dev/ignore: |
      schema/unknown-field: a newer server has it
      mesh/cilium-cni-exclusive: Multus runs here
      acme/no-node-ports: another program has this rule

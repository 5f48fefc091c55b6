apiVersion: corbel.dev/v1
kind: Baseline
findings:
  - kind: Service
    name: web
    namespace: shop
    count: 1
    field: spec.ports[1].prot
    rule: schema/unknown-field
    severity: error

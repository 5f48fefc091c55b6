# The fields of format v1 that v1.yaml lacks. Never change this either.
apiVersion: corbel.dev/v1
kind: Amendment
of: ConfigMap dns/a
multiclusterZone: {key: Corefile, zone: b.local}
blocks: [one]
---
apiVersion: corbel.dev/v1
kind: Amendment
of: Deployment.apps dns/a
minimumImage: {container: c, version: 1.2.3, image: "d:2"}
---
apiVersion: corbel.dev/v1
kind: Bundle
owner: team
namespace: shop
flows:
  - {from: {namespace: shop, name: web}, to: {namespace: shop, name: db}, host: db.example.com, port: 5432, protocol: TCP, methods: [GET], paths: [/a]}
deferred:
  - {into: {of: Release.corbel.dev shop/db, path: url}, from: {of: Secret hub/join, path: data.host}, cluster: hub, placeholder: HOST, decode: true}

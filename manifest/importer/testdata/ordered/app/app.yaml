apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: default}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: api, namespace: default}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: default}
data: {host: "web.${DOMAIN}"}

apiVersion: v1
kind: ConfigMap
metadata: {name: start, namespace: shop}
data:
  host: shop.${DOMAIN}
  zone: ${ZONE:=a}
  command: exec server --home $${HOME}

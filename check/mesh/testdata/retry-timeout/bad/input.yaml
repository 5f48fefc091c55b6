apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: api
  namespace: shop
spec:
  hosts: [api]
  http:
    - route: [{destination: {host: api}}]
      retries: {attempts: 3, perTryTimeout: 3s}
      timeout: 7s

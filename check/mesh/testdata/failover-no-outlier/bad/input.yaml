apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: api
  namespace: shop
spec:
  host: api
  trafficPolicy:
    loadBalancer:
      localityLbSetting:
        failover: [{from: eu, to: us}]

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
        distribute:
          - from: eu/a/*
            to: {eu/a/*: 80, eu/b/*: 30}

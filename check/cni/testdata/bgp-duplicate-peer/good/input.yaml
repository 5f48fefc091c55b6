apiVersion: cilium.io/v2
kind: CiliumBGPAdvertisement
metadata:
  name: pods
  labels: {advertise: bgp}
spec:
  advertisements:
  - {advertisementType: PodCIDR}
---
apiVersion: cilium.io/v2
kind: CiliumBGPPeerConfig
metadata: {name: tor}
spec:
  families:
  - afi: ipv4
    safi: unicast
    advertisements:
      matchLabels: {advertise: bgp}
---
apiVersion: cilium.io/v2
kind: CiliumBGPClusterConfig
metadata: {name: rack}
spec:
  bgpInstances:
  - name: rack
    localASN: 64512
    peers:
    - name: tor
      peerASN: 64513
      peerAddress: 192.0.2.1
      peerConfigRef: {name: tor}
    - name: spare
      peerAddress: 192.0.2.2
      peerASN: 64513
      peerConfigRef: {name: tor}

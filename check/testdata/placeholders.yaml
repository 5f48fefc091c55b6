apiVersion: apps/v1
kind: Deployment
metadata: {name: "${APP}", namespace: shop}
spec:
  replicas: ${N}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: ${HOST}
      containers: [{name: a, image: "a:${V}", ports: [{containerPort: "${PORT}"}], resources: {limits: {memory: "${MEM}"}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: g, namespace: shop}
spec:
  gatewayClassName: ${CLASS}
  addresses: [{type: IPAddress, value: "${IP}"}]
  listeners: [{name: http, port: "${PORT}", protocol: HTTP, hostname: "*.${DOMAIN}"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: r, namespace: shop}
spec:
  parentRefs: [{name: g}]
  hostnames: ["a.${DOMAIN}"]
  rules: [{matches: [{path: {value: "${PREFIX}"}}], timeouts: {request: "${T}"}, backendRefs: [{name: "${APP}", port: "${PORT}"}]}]
---
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata: {name: p}
spec: {blocks: [{cidr: "${CIDR}"}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: p, namespace: shop}
spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "${CIDR}"}}]}]}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: p}
provisioner: ebs.csi.aws.com
volumeBindingMode: ${MODE}
parameters: {type: "${TYPE}", iops: "${IOPS}", encrypted: "${E}"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: p, namespace: shop}
spec: {accessModes: ["${MODE}"], storageClassName: p, resources: {requests: {storage: "${SIZE}"}}}

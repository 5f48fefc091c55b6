apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gateway}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: gateway}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [c7i.2xlarge]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy, namespace: edge}
spec:
  selector: {matchLabels: {app: proxy}}
  template:
    metadata: {labels: {app: proxy}}
    spec:
      nodeSelector: {karpenter.sh/nodepool: gateway}
      containers:
        - name: proxy
          image: example.com/edge/proxy:1.0.0
          ports: [{containerPort: 8443}]

apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: edge}
spec:
  role: node
  amiSelectorTerms:
    - alias: bottlerocket@v1.50.0
  subnetSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
  userData: |
    [settings.kubernetes]
    max-pods = 58

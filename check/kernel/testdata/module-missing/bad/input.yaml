apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: edge}
spec:
  role: node
  amiSelectorTerms:
    - alias: al2023@v20260901
  subnetSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: prod}}]
  userData: |
    #!/bin/bash
    cat >/etc/sysctl.d/90-bridge.conf <<EOF
    net.bridge.bridge-nf-call-iptables = 1
    EOF

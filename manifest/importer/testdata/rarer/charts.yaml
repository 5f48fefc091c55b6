apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: cilium, namespace: kube-system}
spec:
  targetNamespace: kube-system
  repo: https://helm.cilium.io
  chart: cilium
  version: 1.17.4
  valuesContent: '{routingMode: tunnel, tunnelProtocol: geneve, socketLB: {hostNamespaceOnly: true}, encryption: {enabled: true, type: ipsec}, ipam: {mode: multi-pool, operator: {autoCreateCiliumPodIPPools: {default: {ipv4: {cidrs: [10.64.0.0/16], maskSize: 24}}}}}, bpf: {masquerade: true}, kubeProxyReplacement: true}'
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: istio-base, namespace: kube-system}
spec:
  targetNamespace: istio-system
  repo: https://blob.istio.io/istio-release/charts
  chart: base
  version: 1.31.0
  valuesContent: '{}'
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: istiod, namespace: kube-system}
spec:
  targetNamespace: istio-system
  repo: https://blob.istio.io/istio-release/charts
  chart: istiod
  version: 1.31.0
  valuesContent: '{meshConfig: {trustDomain: example.com, outboundTrafficPolicy: {mode: REGISTRY_ONLY}}}'
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: efs, namespace: kube-system}
spec:
  targetNamespace: kube-system
  repo: https://kubernetes-sigs.github.io/aws-efs-csi-driver
  chart: aws-efs-csi-driver
  version: 4.4.0
  valuesContent: '{controller: {deleteAccessPointRootDir: true, serviceAccount: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/storage"}}}}'
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: fsx, namespace: kube-system}
spec:
  targetNamespace: kube-system
  repo: https://kubernetes-sigs.github.io/aws-fsx-csi-driver
  chart: aws-fsx-csi-driver
  version: 1.17.0
  valuesContent: '{controller: {region: eu-west-1}}'
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: s3, namespace: kube-system}
spec:
  targetNamespace: kube-system
  repo: https://awslabs.github.io/mountpoint-s3-csi-driver
  chart: aws-mountpoint-s3-csi-driver
  version: 2.7.0
  valuesContent: '{node: {serviceAccount: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/storage"}}}}'
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: snapshots, namespace: kube-system}
spec:
  targetNamespace: kube-system
  repo: https://piraeus.io/helm-charts
  chart: snapshot-controller
  version: 5.2.0
  valuesContent: '{}'

apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cilium
  namespace: kube-system
spec:
  chart:
    spec: {chart: cilium, version: 1.20.5}
  values:
    kubeProxyReplacement: true
    k8sServiceHost: api.example.com
    k8sServicePort: 6443
    cni: {exclusive: false}
    socketLB: {hostNamespaceOnly: true}
    bpf:
      masquerade: true
      hostLegacyRouting: true
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: istiod
  namespace: istio-system
spec:
  chart:
    spec: {chart: istiod, version: 1.31.0}
  values:
    profile: ambient
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: istio-cni
  namespace: istio-system
spec:
  chart:
    spec: {chart: cni, version: 1.31.0}
  values:
    profile: ambient
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ztunnel
  namespace: istio-system
spec:
  chart:
    spec: {chart: ztunnel, version: 1.31.0}

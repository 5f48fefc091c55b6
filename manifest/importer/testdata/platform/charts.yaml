apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: cilium, namespace: kube-system}
spec: {url: "https://helm.cilium.io"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cilium, namespace: kube-system}
spec:
  chart: {spec: {chart: cilium, version: 1.20.5, sourceRef: {kind: HelmRepository, name: cilium}}}
  values:
    kubeProxyReplacement: true
    k8sServiceHost: api.example.com
    k8sServicePort: 6443
    routingMode: native
    ipv4NativeRoutingCIDR: 10.64.0.0/14
    autoDirectNodeRoutes: true
    ipam: {mode: cluster-pool, operator: {clusterPoolIPv4PodCIDRList: [10.64.0.0/14]}}
    cni: {exclusive: false}
    socketLB: {hostNamespaceOnly: true}
    bpf: {hostLegacyRouting: true}
    encryption: {enabled: true, type: wireguard}
    l2announcements: {enabled: true}
    gatewayAPI: {enabled: true}
    hubble: {relay: {enabled: true}, metrics: {enabled: [dns, drop]}}
    operator: {replicas: 1, rollOutPods: true}
    resources: {limits: {memory: 1Gi}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: istio, namespace: istio-system}
spec: {url: "https://istio-release.storage.googleapis.com/charts"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: base, namespace: istio-system}
spec:
  chart: {spec: {chart: base, version: 1.31.0, sourceRef: {kind: HelmRepository, name: istio}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: istiod, namespace: istio-system}
spec:
  dependsOn: [{name: base}]
  chart: {spec: {chart: istiod, version: 1.31.0, sourceRef: {kind: HelmRepository, name: istio}}}
  values: {profile: ambient, autoscaleMin: 2, meshConfig: {accessLogFile: /dev/stdout}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: istio-cni, namespace: istio-system}
spec:
  chart: {spec: {chart: cni, version: 1.31.0, sourceRef: {kind: HelmRepository, name: istio}}}
  values: {profile: ambient}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ztunnel, namespace: istio-system}
spec:
  chart: {spec: {chart: ztunnel, version: 1.31.0, sourceRef: {kind: HelmRepository, name: istio}}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: traefik, namespace: traefik}
spec: {url: "https://traefik.github.io/charts"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: traefik, namespace: traefik}
spec:
  chart: {spec: {chart: traefik, version: 41.3.0, sourceRef: {kind: HelmRepository, name: traefik}}}
  values: {providers: {kubernetesGateway: {enabled: true}}, deployment: {replicas: 2}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: ebs, namespace: kube-system}
spec: {url: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ebs, namespace: kube-system}
spec:
  chart: {spec: {chart: aws-ebs-csi-driver, version: 2.64.0, sourceRef: {kind: HelmRepository, name: ebs}}}
  values:
    controller:
      region: eu-west-1
      serviceAccount: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/ebs"}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {url: "oci://registry.example.com/charts", type: oci}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cache, namespace: shop}
spec:
  dependsOn: [{name: ebs, namespace: kube-system}]
  chart: {spec: {chart: cache, version: 3.1.0, sourceRef: {kind: HelmRepository, name: charts}}}
  values: {ratio: 0.75, tolerations: [], metrics: null, args: [--fast, 3]}

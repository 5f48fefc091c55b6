apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: team-a, namespace: team-a}
spec:
  interval: 30m
  chart:
    spec:
      chart: vcluster
      version: 0.36.1
      sourceRef: {kind: HelmRepository, name: loft, namespace: flux-system}
  values:
    policies:
      networkPolicy: {enabled: true}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: loft, namespace: flux-system}
spec: {interval: 24h, url: "https://charts.loft.sh"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: billing, namespace: team-a}
spec:
  selector: {matchLabels: {app: billing}}
  template:
    metadata:
      labels: {app: billing}
    spec:
      containers:
        - name: billing
          image: example.com/billing
          ports: [{containerPort: 8080}]

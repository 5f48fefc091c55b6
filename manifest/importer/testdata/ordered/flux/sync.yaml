apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: classes, namespace: flux-system}
spec: {path: ./classes, sourceRef: {kind: GitRepository, name: flux-system}}
---
# The input has the class before its driver, and the typed blocks the other way round.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: driver, namespace: flux-system}
spec: {path: ./driver, dependsOn: [{name: classes}], sourceRef: {kind: GitRepository, name: flux-system}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec:
  path: ./app
  dependsOn: [{name: driver}]
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: Secret, name: cluster-settings}]}

apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  generators: [{git: {repoURL: "https://git.example.com/home", revision: HEAD, directories: [{path: apps/*}]}}]
  template:
    metadata: {name: "{{path.basename}}"}
    spec:
      project: default
      source: {repoURL: "https://git.example.com/home", targetRevision: HEAD, path: "{{path}}"}
      destination: {name: in-cluster, namespace: default}

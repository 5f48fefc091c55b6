apiVersion: v1
kind: ConfigMap
metadata: {name: text, namespace: func}
data:
  script: |
    echo `date` "$HOME" */ // \n
    	tabbed
  controls: "a\rb\0c\e[2J\uFEFFd\u202Ee\u2028f"
  "key`with\nbreak": "yes"
  number: "0755"
  date: "2026-01-02"
  spaces: "  leading\ntrailing  \n\n"
  "<<": merge
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:`odd`\n\"name\" *"}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: corbel}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: cluster}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: main}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: new}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: slices}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: 1-2}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: "12"}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: cluster-wide}}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: odd, namespace: kube-system}
spec:
  repo: https://charts.example.com
  chart: odd
  version: 1.0.0
  valuesContent: |
    "a`b": "line `one`\r\nline two\n\e\n"
    big: 9007199254740993
    small: 1.0e-9
    empty: {}
    nested: [[1, null], {}]

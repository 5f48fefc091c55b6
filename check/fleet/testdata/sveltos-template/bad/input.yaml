apiVersion: lib.projectsveltos.io/v1beta1
kind: EventSource
metadata: {name: spokes}
spec:
  collectResources: false
  resourceSelectors:
    - {group: lib.projectsveltos.io, version: v1beta1, kind: SveltosCluster}
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: EventTrigger
metadata: {name: greet}
spec:
  sourceClusterSelector: {matchLabels: {type: mgmt}}
  eventSourceName: spokes
  oneForEvent: false
  policyRefs:
    - {kind: ConfigMap, namespace: default, name: greeting}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
  namespace: default
  annotations:
    projectsveltos.io/template: ok
data:
  account.yaml: |
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: "{{ .Resource.metadata.name }}", namespace: default}

apiVersion: lib.projectsveltos.io/v1beta1
kind: EventSource
metadata: {name: spokes}
spec:
  collectResources: true
  resourceSelectors:
    - {group: lib.projectsveltos.io, version: v1beta1, kind: SveltosCluster}
---
apiVersion: lib.projectsveltos.io/v1beta1
kind: EventTrigger
metadata: {name: greet}
spec:
  sourceClusterSelector: {matchLabels: {type: mgmt}}
  eventSourceName: spokes
  oneForEvent: true
  policyRefs:
    - {kind: ConfigMap, namespace: default, name: greeting}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
  namespace: default
  annotations:
    projectsveltos.io/instantiate: ok
data:
  account.yaml: |
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: "{{ .Resource.metadata.name }}", namespace: default}

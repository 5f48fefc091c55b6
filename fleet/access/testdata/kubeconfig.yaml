apiVersion: v1
kind: Config
current-context: staging
clusters:
  - {name: staging, cluster: {server: "https://staging.example.com"}}
  - {name: prod-eu, cluster: {server: "https://prod-eu.example.com"}}
users:
  - {name: admin, user: {token: example}}
contexts:
  - {name: staging, context: {cluster: staging, user: admin}}
  - {name: admin@prod-eu, context: {cluster: prod-eu, user: admin}}
  - {name: no-cluster, context: {cluster: gone, user: admin}}
  - {name: no-user, context: {cluster: staging, user: gone}}

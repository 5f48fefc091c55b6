# Faults lie between files, so the hook checks the whole repository whenever one of them changes.
- id: corbel
  name: corbel check
  description: Find what will not work in a Kubernetes platform's manifests.
  language: golang
  entry: corbel check
  files: '(\.(ya?ml|json)|(^|/)Kustomization)$'
  pass_filenames: false
  require_serial: true

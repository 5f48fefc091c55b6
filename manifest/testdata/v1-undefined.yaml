apiVersion: corbel.dev/v1
kind: Bundle
unknown:
  - of: ConfigMap shop/start
    path: data.command
    undefined: HOME
    why: unset

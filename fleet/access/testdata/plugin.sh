#!/bin/sh
# A credential plugin whose token is what it was given.
[ -z "$RUNS" ] || echo run >>"$RUNS"
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' \
  "${TOKEN:-args=$*;name=$CLUSTER_NAME;id=$CLIENT_ID}"

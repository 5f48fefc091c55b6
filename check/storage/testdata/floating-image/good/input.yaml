apiVersion: v1
kind: Pod
metadata: {name: db, namespace: shop}
spec:
  containers:
    - name: db
      image: registry.example.com/db:1.0.0
      volumeMounts: [{name: data, mountPath: /data}]
  volumes:
    - name: data
      image: {reference: "registry.example.com/app:1.0.0"}

# Each pod answers with its own name, so a few calls show both clusters.
apiVersion: v1
kind: Service
metadata:
  name: helloworld
  namespace: sample
  labels: {istio.io/global: "true"}
spec:
  selector: {app: helloworld}
  ports: [{name: http, port: 5000}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helloworld, namespace: sample}
spec:
  selector: {matchLabels: {app: helloworld}}
  template:
    metadata: {labels: {app: helloworld}}
    spec:
      containers:
        - name: hello
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, hostname >/tmp/index.html && exec httpd -f -h /tmp -p 5000]
          ports: [{containerPort: 5000}]

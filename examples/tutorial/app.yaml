apiVersion: apps/v1
kind: Deployment
metadata: {name: hello, namespace: shop}
spec:
  selector: {matchLabels: {app: hello}}
  template:
    metadata: {labels: {app: hello}}
    spec:
      containers:
        - name: hello
          image: busybox:1.37.0
          command: [sh, -c, "echo hello from kind > /tmp/index.html && exec httpd -f -p 8080 -h /tmp"]
          ports: [{containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: hello, namespace: shop}
spec:
  selector: {app: hello}
  ports: [{port: 80, targetPort: 8080}]

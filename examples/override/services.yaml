apiVersion: v1
kind: Service
metadata: {name: svc-a, namespace: app-ns}
spec:
  selector: {app: a}
  ports: [{name: http, port: 80, targetPort: 5678}]
---
apiVersion: v1
kind: Service
metadata: {name: svc-b, namespace: ext-ns}
spec:
  selector: {app: b}
  ports: [{name: http, port: 80, targetPort: 5678}]

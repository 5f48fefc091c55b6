apiVersion: gateway.k8s.aws/v1beta1
kind: TargetGroupConfiguration
metadata: {name: basket, namespace: shop}
spec:
  targetReference: {name: basket}
  defaultConfiguration: {targetType: ip}
---
apiVersion: v1
kind: Service
metadata: {name: basket, namespace: shop}
spec:
  selector: {app: basket}
  ports:
    - {port: 80, targetPort: 8080}

apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata: {name: events, namespace: kafka}
spec:
  kafka:
    listeners:
      - {name: tls, port: 9093, type: internal, tls: true}
    config: {default.replication.factor: 3, min.insync.replicas: 2}
    metricsConfig: {type: strimziMetricsReporter}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: nodes
  namespace: kafka
  labels: {strimzi.io/cluster: events}
spec:
  replicas: 3
  roles: [controller, broker]
  storage: {type: persistent-claim, class: data, size: 200Gi}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: events, namespace: kafka}
spec:
  selector:
    matchLabels: {strimzi.io/cluster: events}
  podMetricsEndpoints:
    - port: tcp-prometheus

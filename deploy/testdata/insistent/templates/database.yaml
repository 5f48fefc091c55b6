apiVersion: v1
kind: ConfigMap
metadata:
  name: database
data:
  value: {{ required "set database.port" .Values.database.port | quote }}

{{- with .Values.class }}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: {{ . }}}
spec: {controllerName: traefik.io/gateway-controller}
{{- end }}

apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: own}
spec: {controllerName: example.com/gateway, parametersRef: {group: "", kind: ConfigMap, name: settings, namespace: default}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: own, namespace: default, annotations: {example.com/tier: gold}}
spec:
  gatewayClassName: own
  allowedListeners: {namespaces: {from: Same}}
  infrastructure: {labels: {team: edge}}
  tls:
    backend: {clientCertificateRef: {name: client}}
    frontend:
      default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}
      perPort: [{port: 8443, tls: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: "", kind: ConfigMap, name: other}]}}}]
  listeners: [{name: https, protocol: HTTPS, port: 8443, tls: {options: {example.com/certificate: managed}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: more, namespace: default}
spec: {parentRef: {name: own}, listeners: [{name: web, protocol: HTTP, port: 8080}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: default, labels: {app: web}}
spec:
  parentRefs: [{kind: ListenerSet, name: more}]
  rules:
    - name: main
      retry: {attempts: 2, codes: [503], backoff: 100ms}
      sessionPersistence: {sessionName: id, absoluteTimeout: 1h, cookieConfig: {lifetimeType: Permanent}}
      filters:
        - {type: CORS, cors: {allowOrigins: ["https://a.example.com"], allowMethods: [GET], allowCredentials: true, maxAge: 60}}
        - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: login, port: 80}, http: {path: /check}}}
        - {type: ExtensionRef, extensionRef: {group: example.com, kind: Filter, name: own}}
      backendRefs:
        - {name: web, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: X-Via, value: edge}]}}]}
        - {group: multicluster.x-k8s.io, kind: ServiceImport, name: web, port: 80}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: web, namespace: default}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation: {hostname: web.example.com, wellKnownCACertificates: System}
---
apiVersion: cilium.io/v2alpha1
kind: CiliumPodIPPool
metadata: {name: blue, annotations: {ipam.cilium.io/skip-masquerade: "true"}}
spec: {ipv4: {cidrs: [10.80.0.0/16], maskSize: 27}}
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata: {name: ceph}
driver: rbd.csi.ceph.com
deletionPolicy: Delete
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored, namespace: default}
spec:
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  resources: {requests: {storage: 5Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
---
apiVersion: cilium.io/v2alpha1
kind: CiliumPodIPPool
metadata: {name: default}
spec: {ipv4: {cidrs: [10.64.0.0/16], maskSize: 24}}

apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public, namespace: edge}
spec:
  gatewayClassName: cilium
  addresses: [{value: 192.0.2.10}]
  listeners:
    - {name: http, protocol: HTTP, port: 80}
    - name: https
      protocol: HTTPS
      port: 443
      hostname: "*.example.com"
      tls: {certificateRefs: [{kind: Secret, name: wildcard}]}
      allowedRoutes: {namespaces: {from: All}}
    - {name: passthrough, protocol: TLS, port: 8443, tls: {mode: Passthrough}, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: shop}}}}}
    - {name: tcp-5432, protocol: TCP, port: 5432, allowedRoutes: {kinds: [{kind: TCPRoute}], namespaces: {from: All}}}
    - {name: dns, protocol: UDP, port: 53, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
  namespace: shop
  annotations: {external-dns.alpha.kubernetes.io/ttl: "60"}
spec:
  parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: public, namespace: edge, sectionName: https}]
  hostnames: [shop.example.com]
  rules:
    - matches: [{path: {value: /api}, method: POST, headers: [{type: Exact, name: X-Beta, value: "1"}]}]
      filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]
      backendRefs: [{name: api, port: 8080, weight: 90}, {kind: Service, name: api-next, port: 8080, weight: 0}]
    - matches: [{path: {type: Exact, value: /old}}]
      filters: [{type: RequestRedirect, requestRedirect: {statusCode: 301, path: {type: ReplaceFullPath, replaceFullPath: /new}}}]
    - matches: [{path: {type: RegularExpression, value: '/v\d+'}, queryParams: [{type: RegularExpression, name: id, value: "[a-f]+"}]}]
      filters:
        - {type: RequestMirror, requestMirror: {backendRef: {name: audit, port: 80}, percent: 10}}
        - {type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: X-Frame-Options, value: DENY}], remove: [Server]}}
      backendRefs: [{name: api, port: 8080}]
    - timeouts: {request: 0s, backendRequest: 30s}
      backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: cart, namespace: shop}
spec:
  parentRefs: [{name: public, namespace: edge}]
  hostnames: [cart.example.com]
  rules: [{matches: [{method: {service: shop.v1.Cart}}], backendRefs: [{name: cart, port: 9000}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: vault, namespace: shop}
spec: {parentRefs: [{name: public, namespace: edge}], hostnames: [vault.example.com], rules: [{backendRefs: [{name: vault, port: 8200}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: db, namespace: shop}
spec: {parentRefs: [{name: public, namespace: edge}], rules: [{backendRefs: [{name: db, port: 5432}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: dns, namespace: shop}
spec: {parentRefs: [{name: public, namespace: edge}], rules: [{backendRefs: [{name: dns, port: 53}]}]}
---
# As a typed block it would bring a ReferenceGrant that the input does not have.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: ungranted, namespace: shop}
spec:
  parentRefs: [{name: public, namespace: edge}]
  hostnames: [pay.example.com]
  rules: [{backendRefs: [{name: pay, namespace: billing, port: 80}]}]
---
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata: {name: public}
spec: {blocks: [{cidr: 192.0.2.0/28}, {start: 192.0.2.100, stop: 192.0.2.110}]}
---
apiVersion: cilium.io/v2alpha1
kind: CiliumL2AnnouncementPolicy
metadata: {name: lan}
spec: {loadBalancerIPs: true, interfaces: [^eth0$], nodeSelector: {matchLabels: {edge: "true"}}}

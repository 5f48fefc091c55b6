apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: samples.example.com}
spec:
  group: example.com
  names: {kind: Sample, plural: samples}
  versions:
    - name: v1
      served: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations: [{rule: "self.metadata.name.size() < 20"}]
          properties:
            metadata: {type: object, properties: {name: {type: string, pattern: ^s}}}
            spec:
              type: object
              required: [max]
              oneOf: [{required: [cidr]}, {required: [port], not: {anyOf: [{required: [cidr]}, {properties: {max: {minimum: 7}}}]}}]
              x-kubernetes-validations:
                - {rule: self.min <= self.max}
                - {rule: self.max > oldSelf.max}
                - {rule: "!has(self.mode) || self.mode != 'oldSelf' && self.mode != '*'"}
              properties:
                min: {type: integer, format: int32, default: 1, minimum: 0, exclusiveMinimum: true}
                max: {type: integer, maximum: 65536, exclusiveMaximum: true}
                even: {type: integer, multipleOf: 2}
                ratio: {type: number}
                mode: {type: string, enum: [a, "*", /]}
                cidr: {type: string, format: cidr}
                wait: {type: string, format: duration, x-kubernetes-validations: [{rule: "self > duration('1s')"}]}
                port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: "^[a-z]+$"}
                note: {type: string, nullable: true, minLength: 1, maxLength: 5}
                zones: {type: array, minItems: 1, maxItems: 3, items: {type: string}, x-kubernetes-list-type: set}
                sizes:
                  type: object
                  maxProperties: 2
                  additionalProperties: {type: integer, x-kubernetes-validations: [{rule: self != 7}]}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: boolean}}}
                peers:
                  type: array
                  default: [{name: own}]
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, namespace]
                  x-kubernetes-validations: [{rule: "self.all(p, p.__namespace__ != '')"}]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, namespace: {type: string, default: a}}
---
apiVersion: example.com/v1
kind: Sample
metadata: {name: sample, labels: {a: b}}
spec:
  min: 2
  max: 9
  ratio: 1
  mode: a
  cidr: 192.0.2.0/24
  wait: 1m
  port: web
  note: a
  zones: [a, b]
  sizes: {even: 1, b: 2}
  extra: {known: true, other: [1]}
  peers: [{name: a}, {name: a, namespace: b}]

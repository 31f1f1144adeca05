# Made by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: freezes.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: Freeze
    listKind: FreezeList
    plural: freezes
    singular: freeze
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.scope
      name: Scope
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .status.query
      name: Query
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Freeze stops nodekeeper from disrupting nodes. Releasing a node,
          and the guard, always work.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says what is frozen, and why.
            properties:
              nodeSelector:
                description: NodeSelector picks the nodes. Without it, every node
                  is frozen.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          maxLength: 317
                          type: string
                          x-kubernetes-validations:
                          - message: must be a label key
                            rule: self.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values, and Exists and DoesNotExist
                          take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                          && self.values.size() > 0)
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    maxProperties: 32
                    type: object
                    x-kubernetes-validations:
                    - message: each key must be a label key
                      rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: the keys and values may have at most 4096 characters in
                    all
                  rule: '(has(self.matchLabels) ? self.matchLabels.map(key, key.size()
                    + self.matchLabels[key].size()).sum() : 0) + (has(self.matchExpressions)
                    ? self.matchExpressions.map(e, e.key.size() + (has(e.values) ?
                    e.values.map(v, v.size()).sum() : 0)).sum() : 0) <= 4096'
              reason:
                description: Reason is shown by everything that waits on the freeze.
                maxLength: 256
                minLength: 1
                type: string
              scope:
                default: Planned
                description: |-
                  Scope is Planned, which blocks repairs and the drains that are not urgent; or All, which also blocks urgent drains,
                  failover, fencing and reaping.
                enum:
                - Planned
                - All
                type: string
              until:
                description: Until is when the freeze ends. Without it, the freeze
                  lasts until it is deleted.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              whileQuery:
                description: WhileQuery is PromQL for NODEKEEPER_PROMETHEUS_URL. With
                  it, the freeze is active only while the query has a result.
                maxLength: 4096
                minLength: 1
                type: string
            required:
            - reason
            type: object
            x-kubernetes-validations:
            - message: 'whileQuery is only for scope: Planned, because a failed node
                can itself set an alert off'
              rule: '!has(self.whileQuery) || self.scope == ''Planned'''
          status:
            description: Status is Prometheus' last answer. It is empty without spec.whileQuery.
            properties:
              checkedAt:
                description: CheckedAt is when that answer was last stored. An Inactive
                  answer counts for two minutes.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              failingSince:
                description: FailingSince is when the query began to fail.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              lastAnswer:
                description: LastAnswer is Active or Inactive, as the query was last
                  answered before it Failed. That answer stands until there is another.
                enum:
                - Active
                - Inactive
                - Failed
                type: string
              message:
                description: Message is one series of the result, or why the query
                  failed.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec whose
                  query was run.
                format: int64
                type: integer
              query:
                description: Query is Active if it had a result, Inactive if it had
                  none, or Failed.
                enum:
                - Active
                - Inactive
                - Failed
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

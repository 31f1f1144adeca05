# Made by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: drainhooks.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: DrainHook
    listKind: DrainHookList
    plural: drainhooks
    singular: drainhook
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.at
      name: At
      type: string
    - jsonPath: .spec.podTemplate
      name: Template
      type: string
    - jsonPath: .status.runs[0].node
      name: Node
      type: string
    - jsonPath: .status.runs[0].state
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DrainHook is a check that drains must pass: a pod that exits with 0, or a person's approval.
          An urgent drain, a failover and a fence never wait for one.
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
            description: Spec says which drains the hook covers, and what it runs.
            properties:
              at:
                description: At is BeforeCordon; AfterDrain, which is on the empty
                  node; or BeforeRelease, which is before the node takes pods again.
                enum:
                - BeforeCordon
                - AfterDrain
                - BeforeRelease
                type: string
              nodeSelector:
                description: NodeSelector picks the nodes. Without it, every node
                  is covered.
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
              onNode:
                description: OnNode runs the pod on the node itself.
                type: boolean
              podTemplate:
                description: PodTemplate names a PodTemplate in nodekeeper's namespace.
                  Without it, the hook waits for `nodekeeper approve NODE`.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: names that begin with nodekeeper- are for the pods that
                    reboot and update a node
                  rule: '!self.startsWith(''nodekeeper-'')'
              then:
                description: Then picks the drains by their spec.then. Without it,
                  every drain is covered. A fenced node that has come back counts
                  as a Reboot.
                items:
                  description: Then is a post-drain action.
                  enum:
                  - DeleteNode
                  - Destroy
                  - Hold
                  - Reboot
                  - Update
                  type: string
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              timeout:
                default: 30m
                description: Timeout is how long the hook has to pass, for each node,
                  such as 90s or 2h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, such as 90s, 30m or
                    2h
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
            required:
            - at
            type: object
            x-kubernetes-validations:
            - message: onNode needs a podTemplate
              rule: has(self.podTemplate) || !has(self.onNode) || !self.onNode
          status:
            description: Status has the checks that are under way.
            properties:
              approvals:
                description: Approvals is written by `nodekeeper approve`. A ValidatingAdmissionPolicy
                  lets nobody give another's name.
                items:
                  description: HookApproval is a person's approval of one run.
                  properties:
                    by:
                      description: By is the approver's name.
                      type: string
                    node:
                      description: Node is the run's.
                      type: string
                    occasion:
                      description: Occasion is the run's.
                      type: string
                  required:
                  - by
                  - node
                  - occasion
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastFailedPod:
                description: LastFailedPod is kept for its log.
                type: string
              pods:
                description: Pods counts the pods that the hook has been given. Each
                  has its number in its name.
                format: int64
                type: integer
              runs:
                description: Runs has an entry for each check that is under way, or
                  whose result is still needed.
                items:
                  description: HookRun is one hook's check of one node.
                  properties:
                    alreadyOut:
                      description: |-
                        AlreadyOut names the hook's other nodes that have been cordoned or not Ready since before the attempt. If any other is, a pass
                        before the cordon does not count.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    approvedBy:
                      description: ApprovedBy is who approved it, if that is why it
                        has passed.
                      type: string
                    changedAt:
                      description: ChangedAt is when the state last changed.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    failures:
                      description: Failures counts the attempts that have failed.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    generation:
                      description: Generation is that of the spec which was checked.
                      format: int64
                      type: integer
                    lastFailure:
                      description: LastFailure says how the last attempt failed, with
                        the end of its output.
                      type: string
                    message:
                      description: Message says how the latest attempt is doing.
                      type: string
                    node:
                      description: Node is the Node's name.
                      type: string
                    occasion:
                      description: Occasion names the one drain and the one boot that
                        the result is for.
                      type: string
                    pod:
                      description: Pod is the latest attempt's.
                      type: string
                    since:
                      description: Since is when the hook's timeout began to run.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    state:
                      description: State is Queued, AwaitingApproval, Running, Retrying,
                        Passed or Failed.
                      enum:
                      - Queued
                      - AwaitingApproval
                      - Running
                      - Retrying
                      - Passed
                      - Failed
                      type: string
                  required:
                  - changedAt
                  - generation
                  - node
                  - occasion
                  - since
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              warnings:
                description: Warnings says why the object may not do what it was written
                  for, such as that it selects nothing.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters, because it is a label
            of the hook's pods
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}

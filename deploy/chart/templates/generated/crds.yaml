{{/* Made by `make generate`. Do not edit. */}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: clusterfailoverpolicies.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: ClusterFailoverPolicy
    listKind: ClusterFailoverPolicyList
    plural: clusterfailoverpolicies
    singular: clusterfailoverpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.after
      name: After
      type: string
    - jsonPath: .spec.requirePowerOff
      name: Require power-off
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.warnings[0]
      name: Warning
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterFailoverPolicy is a FailoverPolicy for many namespaces.
          It does not apply to a pod that its own namespace has a policy for.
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
            description: Spec says which pods may be deleted, and when.
            properties:
              after:
                default: 30s
                description: After is how long the node must have been not Ready,
                  such as 0s or 2m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 0s, 30s or 2m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('0s')
              namespaceSelector:
                description: NamespaceSelector picks the namespaces. An empty one,
                  {}, picks them all.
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
              requirePowerOff:
                default: Stateful
                description: |-
                  RequirePowerOff says which pods wait for proof that the machine is off: Stateful (those with a persistent volume, or whose
                  controller may give them a fixed identity, as a StatefulSet does), Always, or Never, which risks two copies running at
                  once.
                enum:
                - Stateful
                - Always
                - Never
                type: string
              selector:
                description: |-
                  Selector picks pods in the policy's namespace. An empty one, {}, picks them all.
                  It can have up to 32 matchLabels, and 16 matchExpressions of up to 64 values each.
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
            required:
            - namespaceSelector
            - selector
            type: object
          status:
            description: Status says if the policy covers nothing.
            properties:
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
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: failoverpolicies.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: FailoverPolicy
    listKind: FailoverPolicyList
    plural: failoverpolicies
    singular: failoverpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.after
      name: After
      type: string
    - jsonPath: .spec.requirePowerOff
      name: Require power-off
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.warnings[0]
      name: Warning
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          FailoverPolicy is a team's consent to have its pods force-deleted from a failed node, so that they
          start elsewhere. Where several select a pod, the consent of any one is enough.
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
            description: Spec says which pods may be deleted, and when.
            properties:
              after:
                default: 30s
                description: After is how long the node must have been not Ready,
                  such as 0s or 2m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 0s, 30s or 2m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('0s')
              requirePowerOff:
                default: Stateful
                description: |-
                  RequirePowerOff says which pods wait for proof that the machine is off: Stateful (those with a persistent volume, or whose
                  controller may give them a fixed identity, as a StatefulSet does), Always, or Never, which risks two copies running at
                  once.
                enum:
                - Stateful
                - Always
                - Never
                type: string
              selector:
                description: |-
                  Selector picks pods in the policy's namespace. An empty one, {}, picks them all.
                  It can have up to 32 matchLabels, and 16 matchExpressions of up to 64 values each.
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
            required:
            - selector
            type: object
          status:
            description: Status says if the policy covers nothing.
            properties:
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
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: nodedisruptions.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    kind: NodeDisruption
    listKind: NodeDisruptionList
    plural: nodedisruptions
    singular: nodedisruption
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: Node
      type: string
    - jsonPath: .spec.what
      name: What
      type: string
    - jsonPath: .spec.outcome
      name: Outcome
      type: string
    - jsonPath: .spec.startedAt
      name: Started
      type: date
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeDisruption is one entry of the history that `nodekeeper history`
          shows. Only nodekeeper writes it.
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
            description: Spec is what happened.
            properties:
              changedAt:
                description: ChangedAt is when the outcome last changed.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              cluster:
                description: Cluster names the remote cluster that the node is in,
                  if it is in one.
                type: string
              drain:
                description: Drain names the NodeDrain, if there was one.
                type: string
              ended:
                description: Ended says that the disruption is over, since changedAt.
                type: boolean
              message:
                description: Message says more about the outcome.
                type: string
              nodeName:
                description: NodeName is the Node's. A call for a person that is about
                  another object has its KIND/NAME.
                type: string
              nodeUID:
                description: NodeUID is the Node's, if there was one.
                type: string
              outage:
                description: Outage is set if what is Outage.
                properties:
                  morePods:
                    description: MorePods counts the rest.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  nodeBackAt:
                    description: NodeBackAt is when the node was seen to be Ready
                      again, or deleted.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  pods:
                    description: Pods lists up to 50 of those that a controller replaces,
                      stateful ones first. Jobs' pods are left out.
                    items:
                      description: DownPod is a pod that was on a node when it failed.
                      properties:
                        goneAt:
                          description: GoneAt is when it made way for a replacement.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        name:
                          description: Name is the pod's.
                          type: string
                        namespace:
                          description: Namespace is the pod's.
                          type: string
                        needsPerson:
                          description: NeedsPerson says that the replacement cannot
                            start until a person acts.
                          type: boolean
                        node:
                          description: Node is where the replacement runs, or the
                            same node if the pod came back with it.
                          type: string
                        owner:
                          description: Owner is its workload, such as "StatefulSet
                            shop/db".
                          type: string
                        replacement:
                          description: Replacement names the pod that has taken its
                            place.
                          type: string
                        servingAt:
                          description: ServingAt is when it, or its replacement, was
                            Ready again.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        stateful:
                          description: Stateful says that it has a fixed identity
                            or a lasting volume.
                          type: boolean
                        templateHash:
                          description: TemplateHash is set for a Deployment's pod.
                          type: string
                        uid:
                          description: UID is the pod's.
                          type: string
                      required:
                      - name
                      - namespace
                      - owner
                      - uid
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  waits:
                    description: Waits says what the first pod that was still down
                      waited for. Each lasts until the next begins.
                    items:
                      description: OutageWait is one stretch of an outage.
                      properties:
                        for:
                          description: For completes the words "waiting for".
                          type: string
                        since:
                          description: Since is when the wait began.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                      required:
                      - for
                      - since
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - pods
                - waits
                type: object
              outcome:
                description: |-
                  Outcome is the drain's phase, or Stuck, NeedsPerson or Cancelled. With no drain, it is NodeNotReady, and then NodeReady
                  or NodeDeleted; or NeedsPerson. Another tool's drain is Assisted, and a hook can be Approved. DryRun means that nothing was done.
                  An outage is Down, and then Recovered or NotRecovered.
                type: string
              reason:
                description: Reason is the drain's spec.reason, or the evidence that
                  nodekeeper acted on.
                type: string
              requestedBy:
                description: RequestedBy says who asked.
                type: string
              startedAt:
                description: StartedAt is when the node was cordoned, or the request
                  made if it never was; or when the operation took place.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              verified:
                description: Verified says that the API server has authenticated requestedBy.
                  Otherwise it is only a claim.
                type: boolean
              what:
                description: |-
                  What is Drain, or a drain's post-drain action; or, with no drain, Failover, Fence, Reap, Restart, PowerOff, Reapply or Eviction.
                  An entry that only tells a person of a wait can also have Query, Release, Request, Storm or Upkeep. Hook is for a DrainHook.
                  Outage is for a failed node's workloads, from when it fell silent until they served again.
                type: string
            required:
            - changedAt
            - nodeName
            - outcome
            - startedAt
            - what
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.nodeName
    served: true
    storage: true
    subresources: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: nodedrains.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: NodeDrain
    listKind: NodeDrainList
    plural: nodedrains
    singular: nodedrain
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: Node
      type: string
    - jsonPath: .spec.then
      name: Then
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.podsLeft
      name: Pods left
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.blockers[0].message
      name: Blocker
      type: string
    - jsonPath: .spec.cluster
      name: Cluster
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeDrain is a request to empty a node. It runs once, against the Node that it first saw.
          Deleting it releases the node.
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
            description: |-
              Spec is the request. Only reason, urgent, notBefore, deadline, timeout, onTimeout, surge, delay, waitForPods,
              skipWaitForDeleteTimeoutSeconds, hardReset, allowLocalVolumeLoss and ignoreNotFound can be changed.
            properties:
              allowBarePods:
                description: |-
                  AllowBarePods evicts pods that have no controller, which nothing will re-create. It also lets
                  Destroy and DeleteNode go ahead with skipped pods still on the node.
                type: boolean
              allowLocalVolumeLoss:
                description: AllowLocalVolumeLoss lets Destroy and DeleteNode go ahead
                  although a bound PersistentVolume can be used only on this node.
                type: boolean
              bootID:
                description: 'BootID limits the request to one boot: if the node has
                  rebooted since, the request completes without acting.'
                maxLength: 128
                type: string
              cluster:
                description: Cluster hands the request to the instance whose NODEKEEPER_CLUSTER
                  is this. Empty means this cluster.
                maxLength: 40
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              deadline:
                description: |-
                  Deadline is when the machine goes, drained or not. The drain goes ahead of those that have none, becomes urgent when
                  just its timeout is left, and times out at the deadline.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              delay:
                description: Delay is a wait between taking the node out of load balancers
                  and the first eviction, such as 30s.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at most 24h, such as 30s or 2m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    <= duration('24h')
              forTaints:
                description: |-
                  ForTaints, if set, leaves every pod that tolerates all of these taints without a time limit. A NodeGroup sets it
                  when it makes room for a NoExecute taint.
                items:
                  description: Taint is a taint that a group gives its nodes.
                  properties:
                    effect:
                      description: |-
                        Effect is NoSchedule, PreferNoSchedule or NoExecute. A node gets a NoExecute taint only once the group has
                        drained the pods that it would evict.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: Key is the taint's key.
                      maxLength: 316
                      minLength: 1
                      type: string
                    value:
                      description: Value is the taint's value.
                      maxLength: 63
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              hardReset:
                description: |-
                  HardReset has the provider reset the machine for then: Reboot, without shutting it down. Without it, only the machine of
                  an unreachable node is reset.
                type: boolean
              ignoreNotFound:
                description: IgnoreNotFound makes the drain Drained if no Node has
                  the name. Without this or nodeUID, it fails, since the name may
                  be misspelt.
                type: boolean
              kubeletVersion:
                description: 'KubeletVersion is the target of then: Update, such as
                  v1.34.3. It defaults to that of the node''s group.'
                maxLength: 64
                pattern: ^v[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$
                type: string
              maxGracePeriodSeconds:
                description: MaxGracePeriodSeconds caps the time that each pod has
                  to shut down. Without it, pods keep their own.
                format: int64
                minimum: 1
                type: integer
              nodeName:
                description: NodeName is the Node to empty.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              nodeUID:
                description: 'NodeUID limits the request to one Node: if another has
                  the name, nothing is done. Required for Destroy.'
                maxLength: 64
                minLength: 1
                type: string
              notBefore:
                description: NotBefore is the earliest time at which the node is cordoned.
                  Until then the drain takes no slot, and does not hold its node.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              onTimeout:
                default: Stay
                description: |-
                  OnTimeout is what happens when time runs out: Stay leaves the node cordoned, Release uncordons it, and Force deletes the
                  pods that are left, whatever their PodDisruptionBudgets say.
                enum:
                - Stay
                - Release
                - Force
                type: string
              onlyPods:
                description: OnlyPods, if set, leaves every pod that it does not select.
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
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              reason:
                description: Reason says why, for the history, for notifications,
                  and for the Events of the pods that are moved.
                maxLength: 256
                type: string
              skipPods:
                description: SkipPods selects pods to leave on the node. It must not
                  be empty.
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
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              skipWaitForDeleteTimeoutSeconds:
                description: SkipWaitForDeleteTimeoutSeconds stops the wait for a
                  pod that is still terminating this long after its grace period.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              surge:
                description: |-
                  Surge starts a replacement before it evicts a Deployment's last Ready replica, or a pod whose PodDisruptionBudget can
                  never allow an eviction. If true, the drain would rather wait than cause an outage. If left out, NODEKEEPER_SURGE
                  decides: by default a last replica is surged, and is evicted all the same if its replacement takes too long.
                type: boolean
              then:
                default: Hold
                description: |-
                  Then is the post-drain action. Hold keeps the node cordoned until this object is deleted; Reboot and Update uncordon it
                  when it is Ready again; DeleteNode deletes the Node; Destroy removes the machine.
                enum:
                - DeleteNode
                - Destroy
                - Hold
                - Reboot
                - Update
                type: string
              timeout:
                default: 60m
                description: |-
                  Timeout is how long evictions may take, such as 90s or 2h. It is counted from the cordon, or from the end of the
                  delay if the drain is not urgent.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration such as 90s, 30m or 2h
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    > duration('0s')
              urgent:
                description: |-
                  Urgent starts the drain without waiting for a slot in the node budget, and overrides pods' opt-outs. It never
                  overrides a PodDisruptionBudget. The timeout is then taken for the time that the machine has left.
                type: boolean
              waitForPods:
                description: WaitForPods selects pods that are left to finish, as
                  if they had the annotation nodekeeper.io/do-not-disrupt. It must
                  not be empty.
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
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            required:
            - nodeName
            type: object
            x-kubernetes-validations:
            - message: 'then: Destroy needs nodeUID, so that it cannot hit a later
                node of the same name'
              rule: self.then != 'Destroy' || has(self.nodeUID)
            - message: 'kubeletVersion is only for then: Update'
              rule: self.then == 'Update' || !has(self.kubeletVersion)
            - message: 'hardReset is only for then: Reboot'
              rule: self.then == 'Reboot' || !has(self.hardReset) || !self.hardReset
            - message: 'forTaints is only for then: Hold'
              rule: self.then == 'Hold' || !has(self.forTaints)
            - message: notBefore must be earlier than the deadline
              rule: '!has(self.notBefore) || !has(self.deadline) || self.notBefore
                < self.deadline'
            - message: only reason, urgent, notBefore, deadline, timeout, onTimeout,
                surge, delay, waitForPods, skipWaitForDeleteTimeoutSeconds, hardReset,
                allowLocalVolumeLoss and ignoreNotFound can be changed; create another
                NodeDrain for the rest
              rule: 'self.nodeName == oldSelf.nodeName && self.then == oldSelf.then
                && (has(self.allowBarePods) && self.allowBarePods) == (has(oldSelf.allowBarePods)
                && oldSelf.allowBarePods) && (has(self.nodeUID) ? has(oldSelf.nodeUID)
                && self.nodeUID == oldSelf.nodeUID : !has(oldSelf.nodeUID)) && (has(self.bootID)
                ? has(oldSelf.bootID) && self.bootID == oldSelf.bootID : !has(oldSelf.bootID))
                && (has(self.cluster) ? has(oldSelf.cluster) && self.cluster == oldSelf.cluster
                : !has(oldSelf.cluster)) && (has(self.kubeletVersion) ? has(oldSelf.kubeletVersion)
                && self.kubeletVersion == oldSelf.kubeletVersion : !has(oldSelf.kubeletVersion))
                && (has(self.maxGracePeriodSeconds) ? has(oldSelf.maxGracePeriodSeconds)
                && self.maxGracePeriodSeconds == oldSelf.maxGracePeriodSeconds : !has(oldSelf.maxGracePeriodSeconds))
                && (has(self.skipPods) ? has(oldSelf.skipPods) && self.skipPods ==
                oldSelf.skipPods : !has(oldSelf.skipPods)) && (has(self.onlyPods)
                ? has(oldSelf.onlyPods) && self.onlyPods == oldSelf.onlyPods : !has(oldSelf.onlyPods))
                && (has(self.forTaints) ? has(oldSelf.forTaints) && self.forTaints
                == oldSelf.forTaints : !has(oldSelf.forTaints))'
          status:
            description: Status is how far the drain has come, and what is in its
              way.
            properties:
              blockers:
                description: Blockers says in words what the drain waits for, with
                  what needs a person first. At most 20 are listed.
                items:
                  description: Blocker is one thing in a drain's way.
                  properties:
                    fix:
                      description: Fix says what would free the drain.
                      type: string
                    message:
                      description: Message says what is wrong.
                      type: string
                    needsPerson:
                      description: NeedsPerson says that waiting will not remove it.
                      type: boolean
                    object:
                      description: Object is the thing in the way, such as "PodDisruptionBudget
                        shop/web".
                      type: string
                    owner:
                      description: Owner is the workload behind it, such as "Deployment
                        shop/web".
                      type: string
                    reason:
                      description: Reason is the kind of obstacle, in one word.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              bootID:
                description: |-
                  BootID is the node's boot ID when a Reboot started, or while it is queued. A drain that is restored from a backup
                  completes if the node has another.
                type: string
              claims:
                description: Claims names the PersistentVolumeClaims of the pods that
                  had to move. The drain waits for their volumes to detach.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions has Drained and, with a post-drain action,
                  Completed.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              finish:
                description: Finish is the progress of the post-drain action.
                properties:
                  accepted:
                    description: Accepted says that the request was taken, so it is
                      never made again.
                    type: boolean
                  attemptedAt:
                    description: AttemptedAt is recorded before each request to the
                      provider.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  bootID:
                    description: BootID is the node's boot ID beforehand.
                    type: string
                  byPod:
                    description: ByPod says that a one-shot pod does the work, not
                      the provider.
                    type: boolean
                  deadline:
                    description: Deadline is when the action fails if it has not been
                      proven done.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  hardReset:
                    description: HardReset says that the provider resets the machine,
                      without shutting it down.
                    type: boolean
                  lastError:
                    description: LastError is the answer to the last request, if that
                      failed.
                    type: string
                  machineID:
                    description: MachineID is the provider's ID of the machine before
                      a Destroy.
                    type: string
                  podFailedAt:
                    description: PodFailedAt is when the reboot pod was first seen
                      to have failed.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  rebootRequest:
                    description: RebootRequest is the request that the group's rebootWhen
                      condition was making beforehand, or empty if it made none.
                    type: string
                  reported:
                    additionalProperties:
                      format: date-time
                      type: string
                    description: |-
                      Reported has, for each of the group's readyWhen conditions, when it was last reported before the action took effect, by
                      the node's clock. Only a later report counts.
                    type: object
                required:
                - deadline
                type: object
              forcedAt:
                description: 'ForcedAt is when onTimeout: Force began to delete pods.'
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              forcedUntil:
                description: ForcedUntil is when a forced drain times out after all.
                  It moves on with the grace periods of the pods deleted.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              heldFor:
                description: |-
                  HeldFor is how much longer the timeout is: for earlier waits on the safety check, for time in which nodekeeper was down,
                  to start again after a storm, and while a group's drain waits for a pod that has opted out.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration
                  rule: duration(self) >= duration('0s')
              heldSince:
                description: HeldSince is when the safety check began to block the
                  drain. Its deadlines do not run meanwhile.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              interruptedUntil:
                description: InterruptedUntil is the end of the last storm or downtime
                  that the deadlines allow for.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              kubeletVersion:
                description: KubeletVersion is the version that an Update is after.
                type: string
              leftBehind:
                description: LeftBehind names pods that the drain gave up waiting
                  for, as on a dead node. At most 20 are listed.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              nodeUID:
                description: NodeUID is the Node that the drain first saw, and the
                  only one that it acts on.
                type: string
              notSurged:
                description: NotSurged names the pods that needed a surge and could
                  not have one, or whose replacement took too long, each with the
                  reason. At most 20 are listed.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              phase:
                description: Phase is Queued, Draining, Drained or TimedOut; and,
                  with a post-drain action, Finishing, Completed or Failed.
                enum:
                - Queued
                - Draining
                - Drained
                - TimedOut
                - Finishing
                - Completed
                - Failed
                type: string
              podsLeft:
                description: PodsLeft counts the pods that have yet to leave.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              podsTotal:
                description: PodsTotal is the most pods that the drain has had to
                  move.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              progress:
                description: Progress has the times by which evictions are paced,
                  while the phase is Draining.
                properties:
                  attemptedAt:
                    description: AttemptedAt is when evictions were last attempted
                      behind PodDisruptionBudgets that allow none.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  changedAt:
                    description: ChangedAt is when podsLeft last changed.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  replacements:
                    description: Replacements lists the surged pods whose replacements
                      are Ready.
                    items:
                      description: Replacement says since when a surged pod has had
                        a Ready replacement.
                      properties:
                        pod:
                          description: Pod is the surged pod's namespace and name,
                            such as "shop/web-5d8f7-x2k9q".
                          type: string
                        readyAt:
                          description: ReadyAt is when the drain first saw the replacement
                            Ready.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                      required:
                      - pod
                      - readyAt
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  stalledWave:
                    description: StalledWave is the last wave that PodDisruptionBudgets
                      have blocked for too long. Later waves no longer wait for those.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                required:
                - changedAt
                type: object
              refusedEvictions:
                description: RefusedEvictions lists the pods whose last eviction the
                  API server refused. At most 20 are listed.
                items:
                  description: RefusedEviction is an eviction that the API server
                    did not accept.
                  properties:
                    cause:
                      description: Cause is the API server's answer.
                      type: string
                    pod:
                      description: Pod is the pod's namespace and name, such as "shop/web-0".
                      type: string
                    surgeDenied:
                      description: SurgeDenied says that what was refused was the
                        patch that surges the pod.
                      type: boolean
                  required:
                  - cause
                  - pod
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              roll:
                description: Roll is a snapshot of the pods on the node, which tells
                  them from pods that come back.
                properties:
                  newest:
                    description: Newest is when the youngest pod was created.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  round:
                    description: Round counts the snapshots taken, one for each round
                      of evictions.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  uids:
                    description: UIDs lists the start of the UID of each pod that
                      was created in that very second.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - round
                type: object
              startedAt:
                description: StartedAt is when the node was cordoned.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              urgent:
                description: Urgent says that just the timeout is left before spec.deadline,
                  so that the drain is treated as if it had spec.urgent.
                type: boolean
              waitingFor:
                description: |-
                  WaitingFor is what the drain needs before it can cordon its node, if anything: NotBefore, Slot, Cluster (a remote
                  one), Provider, SafetyCheck (as under a Freeze), MarksAnnotation (a damaged one), or a write that is being refused: LedgerWrite or NodeWrite.
                  It is Hook while it waits for a DrainHook, in any phase.
                enum:
                - NotBefore
                - Slot
                - Hook
                - Cluster
                - Provider
                - SafetyCheck
                - MarksAnnotation
                - LedgerWrite
                - NodeWrite
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.nodeName
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: nodegroups.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: NodeGroup
    listKind: NodeGroupList
    plural: nodegroups
    singular: nodegroup
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .spec.size
      name: Size
      type: integer
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.ready
      name: Ready
      type: integer
    - jsonPath: .status.outdated
      name: Outdated
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.waiting[0]
      name: Waiting
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeGroup says what a pool of nodes should be. Of two groups
          that select one node, the older has it.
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
            description: Spec is what the pool should be.
            properties:
              drain:
                description: Drain is a template for the NodeDrains that the group
                  makes. A change does not reach those that exist.
                properties:
                  allowBarePods:
                    description: AllowBarePods evicts pods that have no controller,
                      and lets a machine be destroyed with skipped pods on it.
                    type: boolean
                  allowLocalVolumeLoss:
                    description: AllowLocalVolumeLoss lets a machine be destroyed
                      although a bound PersistentVolume can be used only there.
                    type: boolean
                  delay:
                    description: Delay is a wait between taking the node out of load
                      balancers and the first eviction.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at most 24h, such as 30s or 2m
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                        <= duration('24h')
                  hardReset:
                    description: HardReset has the provider reset the machine for
                      each reboot, without shutting it down.
                    type: boolean
                  maxGracePeriodSeconds:
                    description: MaxGracePeriodSeconds caps the time that each pod
                      has to shut down.
                    format: int64
                    minimum: 1
                    type: integer
                  onTimeout:
                    description: OnTimeout is Stay, Release or Force. The default
                      is Stay. A drain that times out stops the rollout.
                    enum:
                    - Stay
                    - Release
                    - Force
                    type: string
                  onlyPods:
                    description: OnlyPods, if set, leaves every pod that it does not
                      select.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  skipPods:
                    description: SkipPods selects pods to leave on the node. It must
                      not be empty.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  skipWaitForDeleteTimeoutSeconds:
                    description: SkipWaitForDeleteTimeoutSeconds stops the wait for
                      a pod that is still terminating this long after its grace period.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  surge:
                    description: Surge starts a replacement first, where an eviction
                      would cause an outage. The default is NODEKEEPER_SURGE.
                    type: boolean
                  timeout:
                    description: Timeout is how long evictions may take. The default
                      is 60m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 90s, 30m or 2h
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                        > duration('0s')
                  waitForPods:
                    description: WaitForPods selects pods that are left to finish.
                      It must not be empty.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              kubeletVersion:
                description: |-
                  KubeletVersion, such as v1.34.3, is rolled out to each node that reports another. With a suffix, as in
                  v1.34.3+k3s2, only that build will do.
                maxLength: 64
                pattern: ^v[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$
                type: string
              labels:
                additionalProperties:
                  type: string
                description: Labels are given to each node. A label that someone else
                  has set is left alone.
                maxProperties: 64
                type: object
              maxAge:
                description: MaxAge, such as 720h, has machines replaced once their
                  Nodes are older. At most maxUnavailable are replaced at a time.
                  It needs size.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: 'must be at least 2h, and is in hours: 720h is 30 days'
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('2h')
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                default: 1
                description: 'MaxUnavailable is how many of the group''s nodes may
                  be out at once: a number, or a percentage, rounded up.'
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a number from 1 to 2147483647, or a percentage
                    such as 10% with no space
                  rule: 'type(self) == int ? self >= 1 && self <= 2147483647 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              minReadySeconds:
                description: MinReadySeconds is how long a node that is new, or has
                  been drained, must be in service before the next takes its turn.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              paused:
                description: Paused starts nothing new, and adds no NoExecute taint.
                  A node whose post-drain action has not been sent is released, and
                  keeps its turn.
                type: boolean
              pool:
                description: Pool is the provider's name for the machines, such as
                  an Auto Scaling group's. It defaults to the group's name.
                maxLength: 255
                type: string
              readyWhen:
                description: ReadyWhen names Node conditions that must be True, besides
                  Ready, before a node counts as back in service.
                items:
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: set
              rebootWhen:
                description: RebootWhen names a Node condition that asks for a reboot
                  by becoming True.
                type: string
              rollout:
                description: Rollout sets the order in which the nodes take their
                  turns.
                properties:
                  patience:
                    description: |-
                      Patience is how long a busy node is passed over: one whose drain would wait for a pod that has opted out. After that
                      it is cordoned, so that it empties by itself. The default is 24h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 0s, 30m or 24h
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                        >= duration('0s')
                  topologyKey:
                    description: TopologyKey is a Node label, such as that of a rack.
                      The nodes that are out together share its value. The default
                      is topology.kubernetes.io/zone.
                    maxLength: 316
                    type: string
                type: object
              selector:
                description: Selector picks the group's Nodes. Labels that a group
                  has set do not count. No group has a Fargate or virtual-kubelet
                  Node.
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
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              size:
                description: Size is how many machines the provider should run. Without
                  it, the group is left to its autoscaler.
                format: int32
                maximum: 5000
                minimum: 0
                type: integer
              taints:
                description: Taints are given to each node. A taint that someone else
                  has set is left alone.
                items:
                  description: Taint is a taint that a group gives its nodes.
                  properties:
                    effect:
                      description: |-
                        Effect is NoSchedule, PreferNoSchedule or NoExecute. A node gets a NoExecute taint only once the group has
                        drained the pods that it would evict.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: Key is the taint's key.
                      maxLength: 316
                      minLength: 1
                      type: string
                    value:
                      description: Value is the taint's value.
                      maxLength: 63
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - key
                - effect
                x-kubernetes-list-type: map
              window:
                description: Window limits when the group may drain a node, send its
                  post-drain action, or order a machine.
                properties:
                  days:
                    description: Days are those on which the window opens. Leave it
                      out for every day. To stop a group, set spec.paused.
                    items:
                      description: Day is a day of the week.
                      enum:
                      - Mon
                      - Tue
                      - Wed
                      - Thu
                      - Fri
                      - Sat
                      - Sun
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  end:
                    description: End is when it closes. One that is not after the
                      start falls on the next day.
                    pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                    type: string
                  start:
                    description: Start is when it opens, such as "22:00".
                    pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                    type: string
                  timeZone:
                    default: UTC
                    description: TimeZone is an IANA name, such as Europe/Zurich.
                    maxLength: 64
                    type: string
                required:
                - end
                - start
                type: object
            required:
            - selector
            type: object
            x-kubernetes-validations:
            - message: maxAge needs size, since nodekeeper orders the replacements
              rule: '!has(self.maxAge) || has(self.size)'
          status:
            description: Status is what it is, and what it waits for.
            properties:
              controlPlane:
                description: |-
                  ControlPlane is how many control-plane nodes the group had when it was last at its size.
                  It is never shrunk below a majority of that.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              draining:
                description: Draining counts those that are being emptied or removed.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              expired:
                description: Expired lists the nodes that are being replaced because
                  of spec.maxAge, and since when.
                items:
                  description: NodeSince is a node, and the time at which its group
                    listed it.
                  properties:
                    name:
                      description: Name is the Node's.
                      type: string
                    since:
                      description: Since is when it was listed.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                  required:
                  - name
                  - since
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              joining:
                description: Joining lists the machines that have no Node in the group.
                items:
                  description: JoiningMachine is a machine of the pool that has no
                    Node in the group.
                  properties:
                    node:
                      description: Node names the Node that it already has, if the
                        group's selector misses that.
                      type: string
                    providerID:
                      description: ProviderID is the one that its Node will have.
                      type: string
                    since:
                      description: Since is when the machine was first seen without
                        a Node.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                  required:
                  - providerID
                  - since
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              machines:
                description: Machines counts those that the provider runs or has on
                  order. It is set only with spec.size.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              matchesBuild:
                description: |-
                  MatchesBuild says that a suffix of spec.kubeletVersion is rolled out too. A group that was stored before nodekeeper
                  compared suffixes lacks it until its spec is edited.
                type: boolean
              needsPerson:
                description: NeedsPerson says that only a person can end one of those
                  waits.
                type: boolean
              nodes:
                description: Nodes counts the group's Nodes.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this describes.
                format: int64
                type: integer
              orderError:
                description: OrderError is why the provider did not take the order
                  for the machines that are missing.
                type: string
              outdated:
                description: Outdated counts those that still need an update, a reboot
                  or replacing.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              outsidePool:
                description: OutsidePool names the group's Nodes that have no machine
                  in the pool. They do not count towards its size.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              passedOver:
                description: PassedOver lists the nodes that were busy when their
                  turn came, and since when. spec.rollout.patience counts from then.
                items:
                  description: NodeSince is a node, and the time at which its group
                    listed it.
                  properties:
                    name:
                      description: Name is the Node's.
                      type: string
                    since:
                      description: Since is when it was listed.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                  required:
                  - name
                  - since
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              poolError:
                description: PoolError is why the provider's machines could not be
                  counted.
                type: string
              poolWarnings:
                description: PoolWarnings names the pool's settings under which the
                  cloud may remove a machine without a drain.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              provisioningError:
                description: ProvisioningError is why the provider cannot make a machine
                  whose order it has taken. No more are ordered meanwhile.
                type: string
              ready:
                description: Ready counts those that are in service.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              rebooting:
                description: Rebooting counts those that are being rebooted.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              returning:
                description: Returning lists the nodes that have yet to be in service
                  for spec.minReadySeconds.
                items:
                  description: ReturningNode is a node that is new or has been drained,
                    and still counts as unavailable in its group's rollout.
                  properties:
                    inServiceSince:
                      description: InServiceSince is when the group first saw it in
                        service. It is empty while the node is not.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    name:
                      description: Name is the Node's.
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              state:
                description: |-
                  State is Degraded if a node is not Ready for no planned reason, else Maintaining if anything is
                  joining, draining, rebooting or updating, else Running.
                enum:
                - Running
                - Maintaining
                - Degraded
                type: string
              updating:
                description: Updating counts those that are being updated.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              waiting:
                description: Waiting says what is blocked, and what would free it,
                  with what needs a person first. At most 20 reasons are listed.
                items:
                  type: string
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
        - message: the name becomes a label value, so it can have at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: nodehealthpolicies.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: NodeHealthPolicy
    listKind: NodeHealthPolicyList
    plural: nodehealthpolicies
    singular: nodehealthpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.unhealthy
      name: Unhealthy
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.waiting[0]
      name: Waiting
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeHealthPolicy takes a node that is Ready but has a fault out
          of service, and tries to cure it.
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
            description: Spec says what a fault is, and what to do about it.
            properties:
              drain:
                description: Drain is a template for the NodeDrains that the policy
                  makes. An onTimeout of Release counts as Stay.
                properties:
                  allowBarePods:
                    description: AllowBarePods evicts pods that have no controller,
                      and lets a machine be destroyed with skipped pods on it.
                    type: boolean
                  allowLocalVolumeLoss:
                    description: AllowLocalVolumeLoss lets a machine be destroyed
                      although a bound PersistentVolume can be used only there.
                    type: boolean
                  delay:
                    description: Delay is a wait between taking the node out of load
                      balancers and the first eviction.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at most 24h, such as 30s or 2m
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                        <= duration('24h')
                  hardReset:
                    description: HardReset has the provider reset the machine for
                      each reboot, without shutting it down.
                    type: boolean
                  maxGracePeriodSeconds:
                    description: MaxGracePeriodSeconds caps the time that each pod
                      has to shut down.
                    format: int64
                    minimum: 1
                    type: integer
                  onTimeout:
                    description: OnTimeout is Stay, Release or Force. The default
                      is Stay. A drain that times out stops the rollout.
                    enum:
                    - Stay
                    - Release
                    - Force
                    type: string
                  onlyPods:
                    description: OnlyPods, if set, leaves every pod that it does not
                      select.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  skipPods:
                    description: SkipPods selects pods to leave on the node. It must
                      not be empty.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  skipWaitForDeleteTimeoutSeconds:
                    description: SkipWaitForDeleteTimeoutSeconds stops the wait for
                      a pod that is still terminating this long after its grace period.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  surge:
                    description: Surge starts a replacement first, where an eviction
                      would cause an outage. The default is NODEKEEPER_SURGE.
                    type: boolean
                  timeout:
                    description: Timeout is how long evictions may take. The default
                      is 60m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 90s, 30m or 2h
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                        > duration('0s')
                  waitForPods:
                    description: WaitForPods selects pods that are left to finish.
                      It must not be empty.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              healthyFor:
                default: 10m
                description: HealthyFor is how long a node must be Ready, with no
                  rule matching, before it is released.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, such as 90s or 10m
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              maxPerHour:
                default: 3
                description: MaxPerHour is how many nodes the policy may take out
                  in any hour. It is the only cap on urgent rules.
                format: int32
                maximum: 500
                minimum: 0
                type: integer
              rules:
                description: Rules are the faults. Where several are due on a node,
                  the first is acted on.
                items:
                  description: HealthRule is one fault, or one way in which a platform
                    announces maintenance.
                  properties:
                    condition:
                      description: Condition is the Node condition that shows the
                        fault.
                      properties:
                        message:
                          description: Message is the same, for the first 1,024 bytes
                            of its message.
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: must be a regular expression
                            rule: '''''.matches(self) || !''''.matches(self)'
                        reason:
                          description: Reason, if set, is a regular expression that
                            must match some part of the condition's reason.
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: must be a regular expression
                            rule: '''''.matches(self) || !''''.matches(self)'
                        status:
                          description: 'Status is the one that means a fault: "True",
                            "False" or "Unknown", in quotes.'
                          enum:
                          - "True"
                          - "False"
                          - Unknown
                          type: string
                        type:
                          description: Type is the condition's type.
                          maxLength: 316
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: a policy is for nodes that are Ready; NODEKEEPER_REPAIR
                              is for the others
                            rule: self != 'Ready'
                      required:
                      - status
                      - type
                      type: object
                    deadlineFromLabel:
                      description: |-
                        DeadlineFromLabel says that the label's value is the time at which the machine goes, in Unix seconds. The node is
                        taken out NODEKEEPER_DRAIN_AHEAD before then, by a drain with that deadline.
                      type: boolean
                    for:
                      default: 5m
                      description: For is how long it must match without a break.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration such as 0s, 30s or 5m
                        rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') &&
                          duration(self) >= duration('0s')
                    label:
                      description: Label is the Node label that shows it, in place
                        of a condition.
                      properties:
                        key:
                          description: Key is its key.
                          maxLength: 316
                          minLength: 1
                          type: string
                        value:
                          description: Value, if set, is the value that it must have.
                          maxLength: 63
                          type: string
                      required:
                      - key
                      type: object
                    name:
                      description: Name identifies the rule.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    steps:
                      default:
                      - Hold
                      description: Steps are the remediation steps, as values of a
                        NodeDrain's spec.then. The next is taken each time that the
                        fault stays or comes back.
                      items:
                        description: Then is a post-drain action.
                        enum:
                        - DeleteNode
                        - Destroy
                        - Hold
                        - Reboot
                        - Update
                        type: string
                      maxItems: 8
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    taint:
                      description: Taint is the taint that shows it, in place of a
                        condition.
                      properties:
                        key:
                          description: Key is its key.
                          maxLength: 316
                          minLength: 1
                          type: string
                        value:
                          description: Value, if set, is the value that it must have.
                          maxLength: 63
                          type: string
                      required:
                      - key
                      type: object
                    urgent:
                      description: |-
                        Urgent says that the machine is about to go, so that its drain is urgent. Such a rule may match most nodes at once, as
                        in a wave of preemptions. A kubelet can forge what it matches, so maxPerHour still applies.
                      type: boolean
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: a rule needs exactly one of condition, label and taint
                    rule: '[has(self.condition), has(self.label), has(self.taint)].exists_one(x,
                      x)'
                  - message: deadlineFromLabel needs label
                    rule: '!has(self.deadlineFromLabel) || !self.deadlineFromLabel
                      || has(self.label)'
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              selector:
                description: Selector picks the Nodes. An empty one, {}, picks them
                  all.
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
            required:
            - rules
            - selector
            type: object
          status:
            description: Status has the nodes that have had a fault in the last day.
            properties:
              needsPerson:
                description: NeedsPerson says that the policy cannot act on a fault
                  until a person has cleared the way.
                type: boolean
              nodes:
                description: Nodes lists those, and the nodes that have had a remediation
                  step in the last day. At most 500 are listed.
                items:
                  description: NodeHealth is what a policy remembers of one node.
                  properties:
                    faults:
                      description: Faults has the rules that match now, or have had
                        a step.
                      items:
                        description: Fault is one rule's record on one node.
                        properties:
                          rule:
                            description: Rule is the rule's name.
                            type: string
                          since:
                            description: Since is when nodekeeper first saw it match.
                              It is empty while it is known not to.
                            format: date-time
                            pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                            type: string
                          steps:
                            description: Steps counts the remediation steps that have
                              been taken for it.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          unknownSince:
                            description: 'UnknownSince is when it stopped being known
                              whether the rule matches: the condition is Unknown or
                              has gone, or the node is unreachable.'
                            format: date-time
                            pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                            type: string
                        required:
                        - rule
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - rule
                      x-kubernetes-list-type: map
                    healthySince:
                      description: HealthySince is when nodekeeper first saw that
                        no rule matches.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    hold:
                      description: Hold is the NodeDrain that keeps the node out.
                      properties:
                        created:
                          description: Created says that it has been seen, so that
                            it is not made again once a person has deleted it.
                          type: boolean
                        dryRun:
                          description: DryRun says that a dry run decided on it. It
                            is decided again afterwards, within maxPerHour.
                          type: boolean
                        name:
                          description: Name is the NodeDrain's. A step of Hold has
                            that of the hold.
                          type: string
                        rule:
                          description: Rule is the rule that it is for.
                          type: string
                        then:
                          description: Then is its post-drain action.
                          enum:
                          - DeleteNode
                          - Destroy
                          - Hold
                          - Reboot
                          - Update
                          type: string
                      required:
                      - name
                      - rule
                      - then
                      type: object
                    message:
                      description: Message says what the node waits for.
                      type: string
                    name:
                      description: Name is the Node's.
                      type: string
                    state:
                      description: |-
                        State is InService; Healing, while the node is out; Held, if the fault has outlasted a last step of Hold or its detector is silent; or
                        NeedsPerson, from which only a person releases it.
                      enum:
                      - InService
                      - Healing
                      - Held
                      - NeedsPerson
                      type: string
                    step:
                      description: Step is the remediation step that is under way.
                      properties:
                        created:
                          description: Created says that it has been seen, so that
                            it is not made again once a person has deleted it.
                          type: boolean
                        dryRun:
                          description: DryRun says that a dry run decided on it. It
                            is decided again afterwards, within maxPerHour.
                          type: boolean
                        name:
                          description: Name is the NodeDrain's. A step of Hold has
                            that of the hold.
                          type: string
                        rule:
                          description: Rule is the rule that it is for.
                          type: string
                        then:
                          description: Then is its post-drain action.
                          enum:
                          - DeleteNode
                          - Destroy
                          - Hold
                          - Reboot
                          - Update
                          type: string
                      required:
                      - name
                      - rule
                      - then
                      type: object
                    stepEndedAt:
                      description: StepEndedAt is when the last step ended, while
                        the node is out.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    uid:
                      description: UID is the Node's.
                      type: string
                  required:
                  - name
                  - state
                  - uid
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              suspected:
                description: Suspected has a line for each rule that matches so many
                  nodes that nothing more is done for it.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              takenOut:
                description: TakenOut lists when each node of the last hour was taken
                  out, for maxPerHour.
                items:
                  format: date-time
                  pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              unhealthy:
                description: Unhealthy counts the nodes that have a fault now, or
                  are out of service for one.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              waiting:
                description: Waiting says what is blocked, with what needs a person
                  first. At most 20 reasons are listed.
                items:
                  type: string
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
        - message: the name becomes a label value, so it can have at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
    nodekeeper.io/schema: ec4f9df5
  name: nodemachines.nodekeeper.io
spec:
  group: nodekeeper.io
  names:
    categories:
    - nodekeeper
    kind: NodeMachine
    listKind: NodeMachineList
    plural: nodemachines
    singular: nodemachine
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status['stateNow','state']
      name: State
      type: string
    - jsonPath: .status.lastSeenAt
      name: Last seen
      type: date
    - jsonPath: .spec.notReadyOrUnreachable
      name: Not ready
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .status.failedOperations[0].lastError
      name: Error
      type: string
    - jsonPath: .status.machineID
      name: Machine
      priority: 1
      type: string
    - jsonPath: .status.providerState
      name: Detail
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeMachine is nodekeeper's record of the machine behind the Node of the same name.
          It has no owner, so it outlives the Node and makes a missed deletion visible.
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
            description: Spec is what Kubernetes says of the Node.
            properties:
              hostname:
                description: Hostname is the Node's kubernetes.io/hostname label,
                  or else its name.
                type: string
              nodeUID:
                description: NodeUID is the Node that this is the record of.
                maxLength: 64
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: nodeUID cannot be changed
                  rule: self == oldSelf
              notReady:
                description: NotReady times the Node's present failure without relying
                  on the node's own clock.
                properties:
                  since:
                    description: Since is when nodekeeper first saw it.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  transition:
                    description: Transition is the lastTransitionTime of the Node's
                      Ready condition, which tells one failure from the next.
                    type: string
                required:
                - since
                - transition
                type: object
              notReadyOrUnreachable:
                description: NotReadyOrUnreachable is true while the Node is not Ready
                  or has the unreachable taint.
                type: boolean
              providerID:
                description: ProviderID is the Node's spec.providerID.
                type: string
              shutdownOutage:
                description: |-
                  ShutdownOutage identifies the outage in which the cloud controller's shutdown taint was first seen, by the
                  node's last heartbeat. The taint is proof of power-off only until the node's next heartbeat.
                type: string
            required:
            - nodeUID
            type: object
          status:
            description: Status is what the provider says of the machine. It is empty
              without a provider.
            properties:
              askedDuring:
                description: AskedDuring identifies the Node's failure during which
                  the provider was last asked. It is empty if the Node was Ready.
                type: string
              askedFor:
                description: AskedFor is the value that the annotation nodekeeper.io/look-up
                  had when the provider was last asked.
                type: string
              confirmedAt:
                description: |-
                  ConfirmedAt is when a further look-up in that outage last found the machine stopped or gone too.
                  Until the node is fenced, the state is proof only for two minutes from then.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              disputed:
                description: |-
                  Disputed says that the provider has called the machine stopped or gone while its kubelet was alive. That is no proof of
                  power-off until the provider has found the machine again.
                type: boolean
              dryRun:
                description: DryRun says that a dry run stored this answer. Nothing
                  acts on it until the provider has been asked again.
                type: boolean
              early:
                description: Early has the answers that the machine is stopped or
                  gone while its Node still reads Ready. It needs NODEKEEPER_SUSPECT_AFTER.
                properties:
                  confirmedAt:
                    description: ConfirmedAt is when a second look-up agreed, after
                      the Lease was late or a cloud's notice had come.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  renewal:
                    description: Renewal identifies the kubelet's last renewal of
                      its Lease before the first answer. A further renewal voids the
                      proof.
                    type: string
                required:
                - renewal
                type: object
              failedOperations:
                description: FailedOperations lists look-ups and reapplies that have
                  not succeeded yet.
                items:
                  description: FailedOperation counts the attempts at one kind of
                    operation.
                  properties:
                    attempts:
                      description: Attempts counts the attempts so far.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    lastAttemptTime:
                      description: LastAttemptTime is when the last attempt began.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    lastError:
                      description: LastError is how the last attempt ended.
                      type: string
                    type:
                      description: Type is Lookup or Reapply.
                      type: string
                  required:
                  - attempts
                  - lastAttemptTime
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              firstAnswerAt:
                description: FirstAnswerAt is when the first answer of a proof of
                  power-off came. The second must be asked for at least 2 s later.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                type: string
              lastSeenAt:
                description: LastSeenAt is set with stateNow, and is when the machine
                  was last known to be in its state.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              machineID:
                description: MachineID is the provider's name for the machine. It
                  is empty if the provider has never reported one.
                type: string
              message:
                description: Message says what is wrong, or what a repair waits for.
                type: string
              needsPerson:
                description: NeedsPerson says that only a person can end the wait
                  that message tells of.
                type: boolean
              operations:
                description: Operations lists what the provider can do to this machine.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              providerState:
                description: ProviderState is the provider's own name for the state.
                type: string
              repair:
                description: Repair is the repair that is under way.
                properties:
                  accepted:
                    description: Accepted says that the provider took the last request.
                    type: boolean
                  attemptedAt:
                    description: AttemptedAt is recorded before each request.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  attempts:
                    description: Attempts counts the requests for that operation.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  bootID:
                    description: BootID is the node's boot ID before the repair.
                    type: string
                  lastError:
                    description: LastError is the answer to the last request, if that
                      failed.
                    type: string
                  operation:
                    description: 'Operation is the last one asked for: Restart or
                      PowerOff.'
                    type: string
                required:
                - attemptedAt
                - attempts
                - operation
                type: object
              silence:
                description: |-
                  Silence identifies the outage in which the state was seen, by the node's last heartbeat.
                  The state is proof of power-off only until the node's next heartbeat.
                type: string
              since:
                description: Since is when the state was first seen.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              state:
                description: 'State is the last answer: Running, Stopped, Failed,
                  Changing, Unknown or Gone; or Unclaimed if the machine is not the
                  provider''s.'
                enum:
                - Running
                - Stopped
                - Failed
                - Changing
                - Unknown
                - Gone
                - Unclaimed
                type: string
              stateNow:
                description: StateNow is Unknown while look-ups fail, since state
                  may then be out of date. Otherwise it is left out.
                enum:
                - Running
                - Stopped
                - Failed
                - Changing
                - Unknown
                - Gone
                - Unclaimed
                type: string
              warning:
                description: Warning says why the provider might not be able to prove
                  this machine off.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

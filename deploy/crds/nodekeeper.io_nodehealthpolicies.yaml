# Made by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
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

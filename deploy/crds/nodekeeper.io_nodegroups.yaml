# Made by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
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

# Made by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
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

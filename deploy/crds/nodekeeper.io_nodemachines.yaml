# Made by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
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

# Made by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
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

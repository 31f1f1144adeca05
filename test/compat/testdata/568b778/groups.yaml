# Stored by the build at 568b778. Do not edit.
# time: 2026-12-25T20:53:39Z
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"degraded","nodekeeper.io/tier":"worker"}}'
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: degraded-1
    nodekeeper.io/group: degraded
    nodekeeper.io/tier: worker
    pool: degraded
  name: degraded-1
  uid: 4f79e029-0fee-4f9e-8a75-7d40aa304fa9
spec:
  providerID: sim://degraded-1
  taints:
  - effect: NoSchedule
    key: node.kubernetes.io/unreachable
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T20:53:39Z"
    status: Unknown
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"degraded","nodekeeper.io/tier":"worker"}}'
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: degraded-2
    nodekeeper.io/group: degraded
    nodekeeper.io/tier: worker
    pool: degraded
  name: degraded-2
  uid: a733ff6b-ae63-4efc-8c9b-3cbc6cbda193
spec:
  providerID: sim://degraded-2
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"rolling","nodekeeper.io/tier":"worker"}}'
    nodekeeper.io/marks: '{"cordon":[{"drain":"rolling-1-reboot-97b7bc71","uid":"ca8166e7-ba6f-44d3-820e-3a6dbe4cf0b5"}],"exclude-from-load-balancers":[{"drain":"rolling-1-reboot-97b7bc71","uid":"ca8166e7-ba6f-44d3-820e-3a6dbe4cf0b5"}],"exclude-from-remediation":[{"drain":"rolling-1-reboot-97b7bc71","uid":"ca8166e7-ba6f-44d3-820e-3a6dbe4cf0b5"}],"planned-outage":[{"drain":"rolling-1-reboot-97b7bc71","uid":"ca8166e7-ba6f-44d3-820e-3a6dbe4cf0b5"}],"scale-down-disabled":[{"drain":"rolling-1-reboot-97b7bc71","uid":"ca8166e7-ba6f-44d3-820e-3a6dbe4cf0b5"}]}'
    nodekeeper.io/outage-until: "2026-12-25T21:23:38Z"
    nodekeeper.io/reboot: boot-0
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: rolling-1
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    nodekeeper.io/group: rolling
    nodekeeper.io/tier: worker
    pool: rolling
    remediation.medik8s.io/exclude-from-remediation: "true"
  name: rolling-1
  uid: eab4a2a0-6b8d-4da2-9728-b9a7790469cb
spec:
  providerID: sim://rolling-1
  unschedulable: true
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"rolling","nodekeeper.io/tier":"worker"}}'
    nodekeeper.io/reboot: boot-0
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: rolling-2
    nodekeeper.io/group: rolling
    nodekeeper.io/tier: worker
    pool: rolling
  name: rolling-2
  uid: 6ae9187f-9129-4c5f-afce-4ee0b9ae823e
spec:
  providerID: sim://rolling-2
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"running","nodekeeper.io/tier":"worker","team":"shop"},"taints":[{"key":"dedicated","value":"shop","effect":"NoSchedule"}]}'
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: running-1
    nodekeeper.io/group: running
    nodekeeper.io/tier: worker
    pool: running
    team: shop
  name: running-1
  uid: 4e378999-8bea-4a27-9035-5ec450509ae1
spec:
  providerID: sim://running-1
  taints:
  - effect: NoSchedule
    key: dedicated
    value: shop
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"running","nodekeeper.io/tier":"worker","team":"shop"},"taints":[{"key":"dedicated","value":"shop","effect":"NoSchedule"}]}'
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: running-2
    nodekeeper.io/group: running
    nodekeeper.io/tier: worker
    pool: running
    team: shop
  name: running-2
  uid: 8c17169d-2dc1-47ca-b128-2ce08cccb2cd
spec:
  providerID: sim://running-2
  taints:
  - effect: NoSchedule
    key: dedicated
    value: shop
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"shrinking","nodekeeper.io/tier":"worker"}}'
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: shrinking-1
    nodekeeper.io/group: shrinking
    nodekeeper.io/tier: worker
    pool: shrinking
  name: shrinking-1
  uid: 232c3f3f-608e-4c73-953e-fd47920fcc1c
spec:
  providerID: sim://shrinking-1
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"shrinking","nodekeeper.io/tier":"worker"}}'
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: shrinking-2
    nodekeeper.io/group: shrinking
    nodekeeper.io/tier: worker
    pool: shrinking
  name: shrinking-2
  uid: 23bd23fd-a7f4-4f3d-b1aa-a04ad783d62c
spec:
  providerID: sim://shrinking-2
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    nodekeeper.io/conformed: '{"labels":{"nodekeeper.io/group":"shrinking","nodekeeper.io/tier":"worker"}}'
    nodekeeper.io/marks: '{"cordon":[{"drain":"shrinking-3-surplus-fc70a0c1","uid":"ca1ce882-90d1-4a74-b02f-bee00c3a4a4f"}],"exclude-from-load-balancers":[{"drain":"shrinking-3-surplus-fc70a0c1","uid":"ca1ce882-90d1-4a74-b02f-bee00c3a4a4f"}]}'
  creationTimestamp: "2026-12-25T20:53:37Z"
  labels:
    kubernetes.io/hostname: shrinking-3
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    nodekeeper.io/group: shrinking
    nodekeeper.io/tier: worker
    pool: shrinking
  name: shrinking-3
  uid: c9a1f263-bc98-4c88-80ee-6bbf171f5e2e
spec:
  providerID: sim://shrinking-3
  unschedulable: true
status:
  allocatable:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  capacity:
    cpu: "16"
    memory: 64Gi
    pods: "250"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:53:37Z"
    lastTransitionTime: "2026-12-25T19:53:37Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: v1.33.5
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  deletionGracePeriodSeconds: 30
  deletionTimestamp: "2026-12-25T20:54:08Z"
  generation: 2
  labels:
    app: web
  name: web-1
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: ReplicaSet
    name: web
    uid: web
  uid: 2e1b976a-022d-4901-8a68-43f254dc8f7c
spec:
  containers:
  - image: example.invalid/app
    imagePullPolicy: Always
    name: main
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: shrinking-3
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: null
    status: "True"
    type: PodScheduled
  - lastProbeTime: null
    lastTransitionTime: null
    status: "True"
    type: Ready
  - lastProbeTime: null
    lastTransitionTime: "2026-12-25T20:53:38Z"
    message: 'Eviction API: evicting'
    reason: EvictionByEvictionAPI
    status: "True"
    type: DisruptionTarget
  phase: Running
  qosClass: BestEffort
---
apiVersion: v1
data:
  ledger: '{"version":1,"entries":[{"drain":"rolling-1-reboot-97b7bc71","uid":"ca8166e7-ba6f-44d3-820e-3a6dbe4cf0b5","node":"rolling-1"},{"drain":"shrinking-3-surplus-fc70a0c1","uid":"ca1ce882-90d1-4a74-b02f-bee00c3a4a4f","node":"shrinking-3"}]}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T20:53:38Z"
  name: nodekeeper-ledger
  namespace: nodekeeper
  uid: fedd5631-26de-47e3-950c-5e92953eacd9
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 2
  name: degraded-1
  uid: e8d23c8e-463d-4941-8c90-44a3bffef1b1
spec:
  hostname: degraded-1
  nodeUID: 4f79e029-0fee-4f9e-8a75-7d40aa304fa9
  notReadyOrUnreachable: true
  providerID: sim://degraded-1
status:
  machineID: sim://degraded-1
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: degraded-2
  uid: ee2c73cf-6c44-4204-abe5-0faf81c6539a
spec:
  hostname: degraded-2
  nodeUID: a733ff6b-ae63-4efc-8c9b-3cbc6cbda193
  notReadyOrUnreachable: false
  providerID: sim://degraded-2
status:
  machineID: sim://degraded-2
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: rolling-1
  uid: 055d83f3-b73e-40fa-9da1-94ec51639c2d
spec:
  hostname: rolling-1
  nodeUID: eab4a2a0-6b8d-4da2-9728-b9a7790469cb
  notReadyOrUnreachable: false
  providerID: sim://rolling-1
status:
  machineID: sim://rolling-1
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: rolling-2
  uid: 40c777e3-94a4-4cfb-81c1-3eebe980d793
spec:
  hostname: rolling-2
  nodeUID: 6ae9187f-9129-4c5f-afce-4ee0b9ae823e
  notReadyOrUnreachable: false
  providerID: sim://rolling-2
status:
  machineID: sim://rolling-2
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: running-1
  uid: f2263184-fa96-4dc9-9386-d330def95c18
spec:
  hostname: running-1
  nodeUID: 4e378999-8bea-4a27-9035-5ec450509ae1
  notReadyOrUnreachable: false
  providerID: sim://running-1
status:
  machineID: sim://running-1
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: running-2
  uid: ce82b232-9972-47ce-8bc9-7b31e11a1978
spec:
  hostname: running-2
  nodeUID: 8c17169d-2dc1-47ca-b128-2ce08cccb2cd
  notReadyOrUnreachable: false
  providerID: sim://running-2
status:
  machineID: sim://running-2
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: shrinking-1
  uid: b20d1c3c-6ae7-447d-ac7b-5c0d7c7c3ddd
spec:
  hostname: shrinking-1
  nodeUID: 232c3f3f-608e-4c73-953e-fd47920fcc1c
  notReadyOrUnreachable: false
  providerID: sim://shrinking-1
status:
  machineID: sim://shrinking-1
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: shrinking-2
  uid: c387ed39-3e18-4104-8f30-ff9cb9620238
spec:
  hostname: shrinking-2
  nodeUID: 23bd23fd-a7f4-4f3d-b1aa-a04ad783d62c
  notReadyOrUnreachable: false
  providerID: sim://shrinking-2
status:
  machineID: sim://shrinking-2
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: shrinking-3
  uid: 999fa6ea-24c4-4b9c-ae84-489cbdb3b7da
spec:
  hostname: shrinking-3
  nodeUID: c9a1f263-bc98-4c88-80ee-6bbf171f5e2e
  notReadyOrUnreachable: false
  providerID: sim://shrinking-3
status:
  machineID: sim://shrinking-3
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:38Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  finalizers:
  - nodekeeper.io/finishing
  generation: 1
  labels:
    nodekeeper.io/cause: reboot
    nodekeeper.io/group: rolling
  name: rolling-1-reboot-97b7bc71
  uid: ca8166e7-ba6f-44d3-820e-3a6dbe4cf0b5
spec:
  bootID: boot-0
  nodeName: rolling-1
  nodeUID: eab4a2a0-6b8d-4da2-9728-b9a7790469cb
  onTimeout: Stay
  then: Reboot
  timeout: 1h0m0s
status:
  blockers:
  - message: a restart was requested, and the boot ID has not changed yet
    object: Node rolling-1
    reason: Rebooting
  conditions:
  - lastTransitionTime: "2026-12-25T20:53:38Z"
    message: no pod is left that has to move
    reason: Empty
    status: "True"
    type: Drained
  finish:
    accepted: true
    attemptedAt: "2026-12-25T20:53:38Z"
    bootID: boot-0
    deadline: "2026-12-25T21:23:38Z"
  nodeUID: eab4a2a0-6b8d-4da2-9728-b9a7790469cb
  phase: Finishing
  podsLeft: 0
  startedAt: "2026-12-25T20:53:38Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:38Z"
  generation: 1
  labels:
    nodekeeper.io/cause: surplus
    nodekeeper.io/group: shrinking
  name: shrinking-3-surplus-fc70a0c1
  uid: ca1ce882-90d1-4a74-b02f-bee00c3a4a4f
spec:
  nodeName: shrinking-3
  nodeUID: c9a1f263-bc98-4c88-80ee-6bbf171f5e2e
  onTimeout: Stay
  then: Destroy
  timeout: 1h0m0s
status:
  blockers:
  - fix: it has until 2026-12-25T20:54:08Z
    message: pod default/web-1 is shutting down
    object: Pod default/web-1
    owner: ReplicaSet default/web
    reason: PodTerminating
  conditions:
  - lastTransitionTime: "2026-12-25T20:53:38Z"
    message: pods are being evicted
    reason: Draining
    status: "False"
    type: Drained
  nodeUID: c9a1f263-bc98-4c88-80ee-6bbf171f5e2e
  phase: Draining
  podsLeft: 1
  podsTotal: 1
  roll:
    newest: "2026-12-25T20:53:37Z"
    round: 1
    uids:
    - 2e1b976a
  startedAt: "2026-12-25T20:53:38Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeGroup
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: degraded
  uid: b103bee4-92a3-455b-b614-b605fb39eafd
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      pool: degraded
status:
  nodes: 2
  observedGeneration: 1
  outdated: 0
  ready: 1
  state: Degraded
  waiting:
  - 'not in service, for no planned reason: degraded-1'
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeGroup
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: rolling
  uid: bf847ef0-eb81-436c-bef2-94d8b8e9eab7
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      pool: rolling
status:
  nodes: 2
  observedGeneration: 1
  outdated: 2
  ready: 2
  rebooting: 1
  state: Maintaining
  waiting:
  - the next node waits for NodeDrain rolling-1-reboot-97b7bc71
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeGroup
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: running
  uid: cf097c7e-b749-4dea-adfc-57711f67162e
spec:
  labels:
    team: shop
  maxUnavailable: 1
  selector:
    matchLabels:
      pool: running
  size: 2
  taints:
  - effect: NoSchedule
    key: dedicated
    value: shop
  window:
    days:
    - Sat
    end: "04:00"
    start: "22:00"
    timeZone: UTC
status:
  machines: 2
  nodes: 2
  observedGeneration: 1
  outdated: 0
  ready: 2
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeGroup
metadata:
  creationTimestamp: "2026-12-25T20:53:37Z"
  generation: 1
  name: shrinking
  uid: a7f95c3a-6c35-4bc4-96cd-070f3512b8d4
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      pool: shrinking
  size: 2
status:
  draining: 1
  machines: 3
  nodes: 3
  observedGeneration: 1
  outdated: 0
  ready: 3
  state: Maintaining

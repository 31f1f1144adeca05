# Stored by the build at 568b778. Do not edit.
# time: 2026-12-25T20:59:37Z
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: changing
  name: changing
  uid: 4482122d-9c7e-4d9f-9027-8f8a838d5dee
spec:
  providerID: sim://changing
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T19:53:36Z"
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
    nodekeeper.io/powered-off: '{"nodeUID":"4a4f4c6c-62be-4110-8691-76fe47e6f0d1","bootID":"boot-0","silence":"2026-12-25T19:53:36Z/2026-12-25T20:59:36Z","by":"admin"}'
    waiting.nodekeeper.io/failover: 'default/db-2 must not run twice, and there is
      no proof of power-off: if you know that the machine is off, run `nodekeeper
      fence confirmed`'
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: confirmed
  name: confirmed
  uid: 4a4f4c6c-62be-4110-8691-76fe47e6f0d1
spec:
  providerID: sim://confirmed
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T20:59:36Z"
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
    nodekeeper.io/failover-roll: '{"round":1,"newest":"2026-12-25T20:53:36Z","uids":["017d6144","5605f4d2"],"outage":"2026-12-25T20:59:36Z"}'
    waiting.nodekeeper.io/failover: 'default/agent-2 came back to the failed node:
      stop ReplicaSet default/agent from tolerating its taints or naming it; default/db-0
      must not run twice, and there is no proof of power-off: if you know that the
      machine is off, run `nodekeeper fence cut-off`'
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: cut-off
  name: cut-off
  uid: 09eefcfc-8d1e-440b-9291-2363ec601909
spec:
  providerID: sim://cut-off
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T20:59:36Z"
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
    nodekeeper.io/marks: '{"out-of-service":[{"fence":true}]}'
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: fenced
  name: fenced
  uid: fee921dd-21d0-4a0d-8c98-34ef3c018139
spec:
  providerID: sim://fenced
  taints:
  - effect: NoSchedule
    key: node.kubernetes.io/unreachable
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T20:59:36Z"
    value: nodeshutdown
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T20:59:36Z"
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
    nodekeeper.io/marks: '{"out-of-service":[{"fence":true}]}'
    waiting.nodekeeper.io/reap: the machine is gone, and the Node will be deleted
      at 2026-12-25T21:00:36Z
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: gone
  name: gone
  uid: 858c2f8b-84f6-4e38-89a5-4f8e908b8264
spec:
  providerID: sim://gone
  taints:
  - effect: NoSchedule
    key: node.kubernetes.io/unreachable
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T20:59:36Z"
    value: nodeshutdown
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T20:59:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: repairing
  name: repairing
  uid: 9339ae31-715d-49e6-826e-cd2b38c8e255
spec:
  providerID: sim://repairing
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T20:53:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: unclaimed
  name: unclaimed
  uid: ff2e8b97-f353-46c5-8d7b-79192f0fc33d
spec:
  providerID: other://unclaimed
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T19:53:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: unprovisioned
  name: unprovisioned
  uid: 1006204c-eaa6-430e-bd1e-a848a37db553
spec:
  providerID: sim://unprovisioned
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T19:53:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: well-1
  name: well-1
  uid: f03df8c3-99d9-43b1-a53e-876124356ede
spec:
  providerID: sim://well-1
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T19:53:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: well-2
  name: well-2
  uid: a2103f4d-5213-4773-b578-98b3ac123fe1
spec:
  providerID: sim://well-2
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T19:53:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: well-3
  name: well-3
  uid: 11e4de38-07c2-47b3-b733-b92d9024f11d
spec:
  providerID: sim://well-3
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T19:53:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  labels:
    kubernetes.io/hostname: well-4
  name: well-4
  uid: 51796e7b-e567-4f3c-8b0e-4b6748d8301a
spec:
  providerID: sim://well-4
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
  - lastHeartbeatTime: "2026-12-25T19:53:36Z"
    lastTransitionTime: "2026-12-25T19:53:36Z"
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
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  labels:
    app: agent
  name: agent-2
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: ReplicaSet
    name: agent
    uid: agent
  uid: 8456d731-b74b-49ce-a2b9-224581fb7bd0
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
  nodeName: cut-off
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - operator: Exists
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
  phase: Running
  qosClass: BestEffort
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  labels:
    app: db
  name: db-0
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: StatefulSet
    name: db
    uid: db
  uid: 5605f4d2-d4f0-4305-9c98-05024152d531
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
  nodeName: cut-off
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
  phase: Running
  qosClass: BestEffort
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  labels:
    app: db
  name: db-2
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: StatefulSet
    name: db
    uid: db
  uid: 3930f192-fb79-487b-ac71-e7f9c61cb5c6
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
  nodeName: confirmed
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
  phase: Running
  qosClass: BestEffort
---
apiVersion: v1
data:
  ledger: '{"version":1,"entries":[{"node":"repairing","uid":"9339ae31-715d-49e6-826e-cd2b38c8e255","outage":"2026-12-25T20:53:36Z","at":"2026-12-25T20:59:36Z"}]}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  name: nodekeeper-repairs
  namespace: nodekeeper
  uid: f9008858-b514-47da-ad37-4a614a0283c8
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: changing
  uid: 3d4e7599-a9fa-493b-b6f6-98f7943c127e
spec:
  hostname: changing
  nodeUID: 4482122d-9c7e-4d9f-9027-8f8a838d5dee
  notReadyOrUnreachable: false
  providerID: sim://changing
status:
  machineID: sim://changing
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: changing
  since: "2026-12-25T20:59:36Z"
  state: Changing
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 2
  name: confirmed
  uid: 54f15b9a-7ffa-4912-aac5-96f8455fa9f5
spec:
  hostname: confirmed
  nodeUID: 4a4f4c6c-62be-4110-8691-76fe47e6f0d1
  notReadyOrUnreachable: true
  providerID: sim://confirmed
status:
  machineID: sim://confirmed
  message: the node is not Ready; Restart follows at 2026-12-25T21:04:36Z unless it
    recovers
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:36Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 2
  name: cut-off
  uid: 3d4e9eec-3ee6-4c19-8a6f-f5becc527fbc
spec:
  hostname: cut-off
  nodeUID: 09eefcfc-8d1e-440b-9291-2363ec601909
  notReadyOrUnreachable: true
  providerID: sim://cut-off
status:
  machineID: sim://cut-off
  message: the node is not Ready; Restart follows at 2026-12-25T21:04:36Z unless it
    recovers
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:36Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 2
  name: fenced
  uid: 27ab1eff-324b-45c2-a1fd-586550138978
spec:
  hostname: fenced
  nodeUID: fee921dd-21d0-4a0d-8c98-34ef3c018139
  notReadyOrUnreachable: true
  providerID: sim://fenced
status:
  machineID: sim://fenced
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: stopped
  silence: 2026-12-25T19:53:36Z/2026-12-25T20:59:36Z
  since: "2026-12-25T20:59:36Z"
  state: Stopped
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 2
  name: gone
  uid: 3eb8b086-389c-421e-b629-36ee1860af81
spec:
  hostname: gone
  nodeUID: 858c2f8b-84f6-4e38-89a5-4f8e908b8264
  notReadyOrUnreachable: true
  providerID: sim://gone
status:
  machineID: sim://gone
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  silence: 2026-12-25T19:53:36Z/2026-12-25T20:59:36Z
  since: "2026-12-25T20:59:36Z"
  state: Gone
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 2
  name: repairing
  uid: 8a19af41-ec8b-4748-a33b-688749af04ff
spec:
  hostname: repairing
  nodeUID: 9339ae31-715d-49e6-826e-cd2b38c8e255
  notReadyOrUnreachable: true
  providerID: sim://repairing
status:
  machineID: sim://repairing
  message: the node is not Ready; PowerOff follows at 2026-12-25T21:04:36Z unless
    it recovers
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  repair:
    accepted: true
    attemptedAt: "2026-12-25T20:59:36Z"
    attempts: 1
    bootID: boot-0
    operation: Restart
  since: "2026-12-25T20:53:36Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: unclaimed
  uid: 3ee01657-2df9-4eb0-8c82-27be3cb0c1e9
spec:
  hostname: unclaimed
  nodeUID: ff2e8b97-f353-46c5-8d7b-79192f0fc33d
  notReadyOrUnreachable: false
  providerID: other://unclaimed
status:
  since: "2026-12-25T20:53:36Z"
  state: Unclaimed
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: unprovisioned
  uid: 1922e7b4-d296-4564-a2f4-79aa954fcab9
spec:
  hostname: unprovisioned
  nodeUID: 1006204c-eaa6-430e-bd1e-a848a37db553
  notReadyOrUnreachable: false
  providerID: sim://unprovisioned
status:
  failedOperations:
  - attempts: 1
    lastAttemptTime: "2026-12-25T20:59:36Z"
    lastError: the machine is still Failed
    type: Reapply
  machineID: sim://unprovisioned
  message: provisioning has failed; the next reapply is at 2026-12-25T21:00:36Z
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: failed
  since: "2026-12-25T20:59:36Z"
  state: Failed
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: well-1
  uid: 485d719a-615e-4061-a50f-f2af76c02ddc
spec:
  hostname: well-1
  nodeUID: f03df8c3-99d9-43b1-a53e-876124356ede
  notReadyOrUnreachable: false
  providerID: sim://well-1
status:
  machineID: sim://well-1
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:36Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: well-2
  uid: 5ed6ba09-cb9e-46d3-a5ea-d2a27416f159
spec:
  hostname: well-2
  nodeUID: a2103f4d-5213-4773-b578-98b3ac123fe1
  notReadyOrUnreachable: false
  providerID: sim://well-2
status:
  machineID: sim://well-2
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:36Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: well-3
  uid: 54cfbfb0-8262-4420-91df-3cc21259f303
spec:
  hostname: well-3
  nodeUID: 11e4de38-07c2-47b3-b733-b92d9024f11d
  notReadyOrUnreachable: false
  providerID: sim://well-3
status:
  machineID: sim://well-3
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:36Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: well-4
  uid: e46873f3-ca08-4e4c-898f-e11e10b0fcd6
spec:
  hostname: well-4
  nodeUID: 51796e7b-e567-4f3c-8b0e-4b6748d8301a
  notReadyOrUnreachable: false
  providerID: sim://well-4
status:
  machineID: sim://well-4
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:36Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: FailoverPolicy
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: agent
  namespace: default
  uid: 3309a845-487c-4423-967c-3066a5d62f4a
spec:
  after: 0s
  requirePowerOff: Stateful
  selector:
    matchLabels:
      app: agent
---
apiVersion: nodekeeper.io/v1alpha1
kind: FailoverPolicy
metadata:
  creationTimestamp: "2026-12-25T20:53:36Z"
  generation: 1
  name: db
  namespace: default
  uid: bd16c82e-0702-4356-8099-ce1879d0249f
spec:
  after: 0s
  requirePowerOff: Stateful
  selector:
    matchLabels:
      app: db

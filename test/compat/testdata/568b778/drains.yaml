# Stored by the build at 568b778. Do not edit.
# time: 2026-12-25T20:55:35Z
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: completed
  name: completed
  uid: 0443c6a5-864b-4bc1-83e6-55da34037a86
spec:
  providerID: sim://completed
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: boot-0+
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
    nodekeeper.io/marks: '{"cordon":[{"drain":"draining","uid":"1dafabdc-20f6-4497-9238-f08bea5210df"}],"exclude-from-load-balancers":[{"drain":"draining","uid":"1dafabdc-20f6-4497-9238-f08bea5210df"}]}'
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: draining
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
  name: draining
  uid: b17cf363-39f9-4cae-962c-3c38d10878e1
spec:
  providerID: sim://draining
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
    nodekeeper.io/marks: '{"cordon":[{"drain":"emptied","uid":"060388a4-df0c-446e-aa3e-957420c9fb5e"}],"exclude-from-load-balancers":[{"drain":"emptied","uid":"060388a4-df0c-446e-aa3e-957420c9fb5e"}]}'
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: emptied
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
  name: emptied
  uid: 3f43a3c0-cba5-4f60-a7b3-c6c4c14f59a6
spec:
  providerID: sim://emptied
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
    nodekeeper.io/marks: '{"cordon":[{"drain":"failed","uid":"89f08201-b6a0-4c12-b0c4-530a39f34b52"}],"exclude-from-load-balancers":[{"drain":"failed","uid":"89f08201-b6a0-4c12-b0c4-530a39f34b52"}],"exclude-from-remediation":[{"drain":"failed","uid":"89f08201-b6a0-4c12-b0c4-530a39f34b52"}],"planned-outage":[{"drain":"failed","uid":"89f08201-b6a0-4c12-b0c4-530a39f34b52"}],"scale-down-disabled":[{"drain":"failed","uid":"89f08201-b6a0-4c12-b0c4-530a39f34b52"}]}'
    nodekeeper.io/outage-until: "2026-12-25T21:23:34Z"
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: failed
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    remediation.medik8s.io/exclude-from-remediation: "true"
  name: failed
  uid: f151c640-5fb8-4a37-be8d-81cf374dd9ef
spec:
  providerID: sim://failed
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
    nodekeeper.io/marks: '{"cordon":[{"drain":"held","uid":"23ebd4f3-5f1b-4da7-b42f-5a7bccdf97a9"}],"exclude-from-load-balancers":[{"drain":"held","uid":"23ebd4f3-5f1b-4da7-b42f-5a7bccdf97a9"}]}'
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: held
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
  name: held
  uid: 9f7f9c88-bdd8-4e3f-b9f4-1a76d6b54299
spec:
  providerID: sim://held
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: queued
  name: queued
  uid: ef47d9a6-7cc0-4201-b531-636d36bd87a7
spec:
  providerID: sim://queued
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
    nodekeeper.io/marks: '{"cordon":[{"drain":"rebooting","uid":"51e0bdf5-8610-43c5-8bb4-e6eb98eb928e"}],"exclude-from-load-balancers":[{"drain":"rebooting","uid":"51e0bdf5-8610-43c5-8bb4-e6eb98eb928e"}],"exclude-from-remediation":[{"drain":"rebooting","uid":"51e0bdf5-8610-43c5-8bb4-e6eb98eb928e"}],"planned-outage":[{"drain":"rebooting","uid":"51e0bdf5-8610-43c5-8bb4-e6eb98eb928e"}],"scale-down-disabled":[{"drain":"rebooting","uid":"51e0bdf5-8610-43c5-8bb4-e6eb98eb928e"}]}'
    nodekeeper.io/outage-until: "2026-12-25T21:25:35Z"
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: rebooting
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    remediation.medik8s.io/exclude-from-remediation: "true"
  name: rebooting
  uid: 87c5a415-ccfa-48f8-8a96-7df9109282e2
spec:
  providerID: sim://rebooting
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
    nodekeeper.io/marks: '{"cordon":[{"drain":"rebooting-by-pod","uid":"ee41da1f-e900-4744-b71e-9cc71848316d"}],"exclude-from-load-balancers":[{"drain":"rebooting-by-pod","uid":"ee41da1f-e900-4744-b71e-9cc71848316d"}],"exclude-from-remediation":[{"drain":"rebooting-by-pod","uid":"ee41da1f-e900-4744-b71e-9cc71848316d"}],"planned-outage":[{"drain":"rebooting-by-pod","uid":"ee41da1f-e900-4744-b71e-9cc71848316d"}],"scale-down-disabled":[{"drain":"rebooting-by-pod","uid":"ee41da1f-e900-4744-b71e-9cc71848316d"}]}'
    nodekeeper.io/outage-until: "2026-12-25T21:25:35Z"
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: rebooting-by-pod
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    remediation.medik8s.io/exclude-from-remediation: "true"
  name: rebooting-by-pod
  uid: a927f54b-029c-49b9-85ae-a590fa3874cd
spec:
  providerID: sim://rebooting-by-pod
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: spare
  name: spare
  uid: 4be1d7e4-f46c-44f6-a94f-2232bd52b8ea
spec:
  providerID: sim://spare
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
    nodekeeper.io/marks: '{"cordon":[{"drain":"timed-out","uid":"396445ca-d830-4943-88b1-22607ff81627"}],"exclude-from-load-balancers":[{"drain":"timed-out","uid":"396445ca-d830-4943-88b1-22607ff81627"}]}'
  creationTimestamp: "2026-12-25T20:53:31Z"
  labels:
    kubernetes.io/hostname: timed-out
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
  name: timed-out
  uid: bca96bce-c769-4649-a5ea-171c91b2235c
spec:
  providerID: sim://timed-out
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
  - lastHeartbeatTime: "2026-12-25T19:53:31Z"
    lastTransitionTime: "2026-12-25T19:53:31Z"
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
  creationTimestamp: "2026-12-25T20:53:31Z"
  generation: 1
  labels:
    app: bare
  name: bare-1
  namespace: default
  uid: a6d37b78-2f88-4580-9a23-82704e5a23b0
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
  nodeName: timed-out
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
  creationTimestamp: "2026-12-25T20:53:31Z"
  deletionGracePeriodSeconds: 30
  deletionTimestamp: "2026-12-25T20:54:05Z"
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
  uid: 3b29696d-80f8-4651-91cd-656d960b0cf2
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
  nodeName: draining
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
    lastTransitionTime: "2026-12-25T20:53:35Z"
    message: 'Eviction API: evicting'
    reason: EvictionByEvictionAPI
    status: "True"
    type: DisruptionTarget
  phase: Running
  qosClass: BestEffort
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-25T20:53:31Z"
  generation: 1
  labels:
    app: web
  name: web-2
  namespace: default
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: ReplicaSet
    name: web
    uid: web
  uid: 90a9ecdc-69b5-4111-b30f-a1c91a2f70f2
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
  nodeName: draining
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
  creationTimestamp: "2026-12-25T20:53:35Z"
  generation: 1
  labels:
    app: nodekeeper-reboot
    nodekeeper.io/one-shot: ee41da1f-e900-4744-b71e-9cc71848316d
  name: nodekeeper-reboot-ee41da1f-e900-4744-b71e-9cc71848316d
  namespace: nodekeeper
  ownerReferences:
  - apiVersion: nodekeeper.io/v1alpha1
    kind: NodeDrain
    name: rebooting-by-pod
    uid: ee41da1f-e900-4744-b71e-9cc71848316d
  uid: 660f375b-6102-4895-b47c-60d568c7149d
spec:
  containers:
  - env:
    - name: NODE_NAME
      value: rebooting-by-pod
    - name: NODE_TIER
      value: worker
    - name: EXPECTED_BOOT_ID
      value: boot-0
    - name: KUBELET_VERSION
    image: example.invalid/app
    imagePullPolicy: Always
    name: main
    resources: {}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      seccompProfile:
        type: RuntimeDefault
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: rebooting-by-pod
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Never
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - operator: Exists
status:
  phase: Pending
  qosClass: BestEffort
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  labels:
    app: nodekeeper-update
    nodekeeper.io/one-shot: 89f08201-b6a0-4c12-b0c4-530a39f34b52
  name: nodekeeper-update-89f08201-b6a0-4c12-b0c4-530a39f34b52
  namespace: nodekeeper
  ownerReferences:
  - apiVersion: nodekeeper.io/v1alpha1
    kind: NodeDrain
    name: failed
    uid: 89f08201-b6a0-4c12-b0c4-530a39f34b52
  uid: 27c5c480-0dd4-486f-973b-9e568bb26431
spec:
  containers:
  - env:
    - name: NODE_NAME
      value: failed
    - name: NODE_TIER
      value: worker
    - name: EXPECTED_BOOT_ID
      value: boot-0
    - name: KUBELET_VERSION
      value: v1.33.6
    image: example.invalid/app
    imagePullPolicy: Always
    name: main
    resources: {}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop:
        - ALL
      runAsNonRoot: true
      seccompProfile:
        type: RuntimeDefault
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: failed
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Never
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - operator: Exists
status:
  phase: Failed
  qosClass: BestEffort
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  creationTimestamp: "2026-12-25T20:53:31Z"
  generation: 1
  name: web
  namespace: default
  uid: f7a5722b-8808-4f2e-8b28-df375885a037
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: web
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:53:35Z"
    message: ""
    observedGeneration: 1
    reason: InsufficientPods
    status: "False"
    type: DisruptionAllowed
  currentHealthy: 2
  desiredHealthy: 1
  disruptedPods:
    web-1: "2026-12-25T20:53:35Z"
  disruptionsAllowed: 0
  expectedPods: 2
  observedGeneration: 1
---
apiVersion: v1
kind: PodTemplate
metadata:
  creationTimestamp: "2026-12-25T20:53:31Z"
  generation: 1
  name: nodekeeper-reboot
  namespace: nodekeeper
  uid: aa662463-405a-4758-969f-1148fbea043d
template:
  metadata:
    labels:
      app: nodekeeper-reboot
  spec:
    containers:
    - image: example.invalid/app
      imagePullPolicy: Always
      name: main
      resources: {}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
          - ALL
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
---
apiVersion: v1
kind: PodTemplate
metadata:
  creationTimestamp: "2026-12-25T20:53:31Z"
  generation: 1
  name: nodekeeper-update
  namespace: nodekeeper
  uid: 15a4ad16-b0ff-4ba2-9c9d-4bfdcb4b96ab
template:
  metadata:
    labels:
      app: nodekeeper-update
  spec:
    containers:
    - image: example.invalid/app
      imagePullPolicy: Always
      name: main
      resources: {}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
          - ALL
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
---
apiVersion: v1
data:
  ledger: '{"version":1,"entries":[{"drain":"failed","uid":"89f08201-b6a0-4c12-b0c4-530a39f34b52","node":"failed"},{"drain":"timed-out","uid":"396445ca-d830-4943-88b1-22607ff81627","node":"timed-out"},{"drain":"draining","uid":"1dafabdc-20f6-4497-9238-f08bea5210df","node":"draining"},{"drain":"held","uid":"23ebd4f3-5f1b-4da7-b42f-5a7bccdf97a9","node":"held"},{"drain":"rebooting","uid":"51e0bdf5-8610-43c5-8bb4-e6eb98eb928e","node":"rebooting"},{"drain":"rebooting-by-pod","uid":"ee41da1f-e900-4744-b71e-9cc71848316d","node":"rebooting-by-pod"},{"drain":"emptied","uid":"060388a4-df0c-446e-aa3e-957420c9fb5e","node":"emptied"}]}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  name: nodekeeper-ledger
  namespace: nodekeeper
  uid: 80265d55-92ed-4ce7-846b-053364793141
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:33Z"
  generation: 1
  name: completed
  uid: 8c7da067-0395-469b-9a81-e2b3863a7da6
spec:
  hostname: completed
  nodeUID: 0443c6a5-864b-4bc1-83e6-55da34037a86
  notReadyOrUnreachable: false
  providerID: sim://completed
status:
  machineID: sim://completed
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: draining
  uid: 43dbcd10-0d0f-49af-a100-0b9749103a19
spec:
  hostname: draining
  nodeUID: b17cf363-39f9-4cae-962c-3c38d10878e1
  notReadyOrUnreachable: false
  providerID: sim://draining
status:
  machineID: sim://draining
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: emptied
  uid: 0d9b1195-ba76-4839-8101-a8fb4be81787
spec:
  hostname: emptied
  nodeUID: 3f43a3c0-cba5-4f60-a7b3-c6c4c14f59a6
  notReadyOrUnreachable: false
  providerID: sim://emptied
status:
  machineID: sim://emptied
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: failed
  uid: 1e667774-0224-4edf-aab6-b676ee2fd4ec
spec:
  hostname: failed
  nodeUID: f151c640-5fb8-4a37-be8d-81cf374dd9ef
  notReadyOrUnreachable: false
  providerID: sim://failed
status:
  machineID: sim://failed
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: held
  uid: eaf53e13-5107-4bf7-a1ea-c5a4c4c54308
spec:
  hostname: held
  nodeUID: 9f7f9c88-bdd8-4e3f-b9f4-1a76d6b54299
  notReadyOrUnreachable: false
  providerID: sim://held
status:
  machineID: sim://held
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: queued
  uid: 8b80a41b-735f-43e0-8c93-191be2099316
spec:
  hostname: queued
  nodeUID: ef47d9a6-7cc0-4201-b531-636d36bd87a7
  notReadyOrUnreachable: false
  providerID: sim://queued
status:
  machineID: sim://queued
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: rebooting
  uid: 2c71c885-9506-4b6d-b215-407280b0d433
spec:
  hostname: rebooting
  nodeUID: 87c5a415-ccfa-48f8-8a96-7df9109282e2
  notReadyOrUnreachable: false
  providerID: sim://rebooting
status:
  machineID: sim://rebooting
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: rebooting-by-pod
  uid: c7f717a1-48d5-4187-ae5f-1bc16ae749ce
spec:
  hostname: rebooting-by-pod
  nodeUID: a927f54b-029c-49b9-85ae-a590fa3874cd
  notReadyOrUnreachable: false
  providerID: sim://rebooting-by-pod
status:
  machineID: sim://rebooting-by-pod
  operations:
  - Delete
  - PowerOff
  - Reapply
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: spare
  uid: 042ff005-9d97-41dc-9e34-8a5b7fd5cfce
spec:
  hostname: spare
  nodeUID: 4be1d7e4-f46c-44f6-a94f-2232bd52b8ea
  notReadyOrUnreachable: false
  providerID: sim://spare
status:
  machineID: sim://spare
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeMachine
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: timed-out
  uid: cb0bd7b1-912d-4e09-9ebc-0b90b7333d59
spec:
  hostname: timed-out
  nodeUID: bca96bce-c769-4649-a5ea-171c91b2235c
  notReadyOrUnreachable: false
  providerID: sim://timed-out
status:
  machineID: sim://timed-out
  operations:
  - Delete
  - PowerOff
  - Reapply
  - Restart
  providerState: running
  since: "2026-12-25T20:53:34Z"
  state: Running
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: completed
  uid: a4971145-b076-48c2-a740-16e34000c96b
spec:
  nodeName: completed
  onTimeout: Stay
  then: Reboot
  timeout: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:53:34Z"
    message: no pod is left that has to move
    reason: Empty
    status: "True"
    type: Drained
  - lastTransitionTime: "2026-12-25T20:53:34Z"
    message: the boot ID has changed, and the node is Ready
    reason: Proven
    status: "True"
    type: Completed
  finish:
    accepted: true
    attemptedAt: "2026-12-25T20:53:34Z"
    bootID: boot-0
    deadline: "2026-12-25T21:23:34Z"
  nodeUID: 0443c6a5-864b-4bc1-83e6-55da34037a86
  phase: Completed
  podsLeft: 0
  startedAt: "2026-12-25T20:53:34Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:35Z"
  generation: 1
  name: draining
  uid: 1dafabdc-20f6-4497-9238-f08bea5210df
spec:
  nodeName: draining
  onTimeout: Stay
  then: Hold
  timeout: 1h0m0s
status:
  blockers:
  - fix: see the kubelet's log
    message: pod default/web-1 is past its grace period
    object: Pod default/web-1
    owner: ReplicaSet default/web
    reason: PodStuck
  - fix: its other pods must become Ready
    message: 'disruption budget default/web allows no more evictions now: it needs
      1 of 2 pods Ready'
    object: PodDisruptionBudget default/web
    owner: ReplicaSet default/web
    reason: DisruptionBudget
  conditions:
  - lastTransitionTime: "2026-12-25T20:55:35Z"
    message: pods are being evicted
    reason: Draining
    status: "False"
    type: Drained
  nodeUID: b17cf363-39f9-4cae-962c-3c38d10878e1
  phase: Draining
  podsLeft: 2
  podsTotal: 2
  roll:
    newest: "2026-12-25T20:53:31Z"
    round: 1
    uids:
    - 3b29696d
    - 90a9ecdc
  startedAt: "2026-12-25T20:55:35Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:35Z"
  generation: 1
  name: emptied
  uid: 060388a4-df0c-446e-aa3e-957420c9fb5e
spec:
  nodeName: emptied
  nodeUID: 3f43a3c0-cba5-4f60-a7b3-c6c4c14f59a6
  onTimeout: Stay
  then: Destroy
  timeout: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:55:35Z"
    message: no pod is left that has to move
    reason: Empty
    status: "True"
    type: Drained
  nodeUID: 3f43a3c0-cba5-4f60-a7b3-c6c4c14f59a6
  phase: Drained
  podsLeft: 0
  startedAt: "2026-12-25T20:55:35Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: failed
  uid: 89f08201-b6a0-4c12-b0c4-530a39f34b52
spec:
  kubeletVersion: v1.33.6
  nodeName: failed
  onTimeout: Stay
  then: Update
  timeout: 1h0m0s
status:
  blockers:
  - fix: mend the cause, then delete this NodeDrain
    message: 'pod nodekeeper/nodekeeper-update-89f08201-b6a0-4c12-b0c4-530a39f34b52
      has failed: see `kubectl logs -n nodekeeper nodekeeper-update-89f08201-b6a0-4c12-b0c4-530a39f34b52`'
    reason: PodFailed
  conditions:
  - lastTransitionTime: "2026-12-25T20:53:34Z"
    message: no pod is left that has to move
    reason: Empty
    status: "True"
    type: Drained
  - lastTransitionTime: "2026-12-25T20:53:34Z"
    message: 'pod nodekeeper/nodekeeper-update-89f08201-b6a0-4c12-b0c4-530a39f34b52
      has failed: see `kubectl logs -n nodekeeper nodekeeper-update-89f08201-b6a0-4c12-b0c4-530a39f34b52`'
    reason: PodFailed
    status: "False"
    type: Completed
  finish:
    accepted: true
    bootID: boot-0
    byPod: true
    deadline: "2026-12-25T21:23:34Z"
  kubeletVersion: v1.33.6
  nodeUID: f151c640-5fb8-4a37-be8d-81cf374dd9ef
  phase: Failed
  podsLeft: 0
  startedAt: "2026-12-25T20:53:34Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:35Z"
  generation: 1
  name: held
  uid: 23ebd4f3-5f1b-4da7-b42f-5a7bccdf97a9
spec:
  nodeName: held
  onTimeout: Stay
  then: Hold
  timeout: 1h0m0s
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:55:35Z"
    message: no pod is left that has to move
    reason: Empty
    status: "True"
    type: Drained
  nodeUID: 9f7f9c88-bdd8-4e3f-b9f4-1a76d6b54299
  phase: Drained
  podsLeft: 0
  startedAt: "2026-12-25T20:55:35Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:35Z"
  generation: 1
  name: queued
  uid: 6d87721d-0c57-461e-936e-2e677a15c360
spec:
  nodeName: queued
  onTimeout: Stay
  then: Hold
  timeout: 1h0m0s
status:
  blockers:
  - fix: give a node back, raise NODEKEEPER_MAX_UNAVAILABLE, or set spec.urgent
    message: the cluster may have 7 nodes out at once, and has draining (NodeDrain
      draining), emptied (NodeDrain emptied), failed (NodeDrain failed), held (NodeDrain
      held), rebooting (NodeDrain rebooting), and 2 more
    reason: NoSlot
  conditions:
  - lastTransitionTime: "2026-12-25T20:55:35Z"
    message: the drain has not started
    reason: Queued
    status: "False"
    type: Drained
  nodeUID: ef47d9a6-7cc0-4201-b531-636d36bd87a7
  phase: Queued
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:35Z"
  finalizers:
  - nodekeeper.io/finishing
  generation: 1
  name: rebooting
  uid: 51e0bdf5-8610-43c5-8bb4-e6eb98eb928e
spec:
  nodeName: rebooting
  onTimeout: Stay
  then: Reboot
  timeout: 1h0m0s
status:
  blockers:
  - message: a restart was requested, and the boot ID has not changed yet
    object: Node rebooting
    reason: Rebooting
  conditions:
  - lastTransitionTime: "2026-12-25T20:55:35Z"
    message: no pod is left that has to move
    reason: Empty
    status: "True"
    type: Drained
  finish:
    accepted: true
    attemptedAt: "2026-12-25T20:55:35Z"
    bootID: boot-0
    deadline: "2026-12-25T21:25:35Z"
  nodeUID: 87c5a415-ccfa-48f8-8a96-7df9109282e2
  phase: Finishing
  podsLeft: 0
  startedAt: "2026-12-25T20:55:35Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:35Z"
  finalizers:
  - nodekeeper.io/finishing
  generation: 1
  name: rebooting-by-pod
  uid: ee41da1f-e900-4744-b71e-9cc71848316d
spec:
  nodeName: rebooting-by-pod
  onTimeout: Stay
  then: Reboot
  timeout: 1h0m0s
status:
  blockers:
  - fix: see `kubectl logs -n nodekeeper nodekeeper-reboot-ee41da1f-e900-4744-b71e-9cc71848316d`
    message: pod nodekeeper/nodekeeper-reboot-ee41da1f-e900-4744-b71e-9cc71848316d
      is Pending, and the Reboot has not shown yet
    object: Node rebooting-by-pod
    reason: PodRunning
  conditions:
  - lastTransitionTime: "2026-12-25T20:55:35Z"
    message: no pod is left that has to move
    reason: Empty
    status: "True"
    type: Drained
  finish:
    accepted: true
    bootID: boot-0
    byPod: true
    deadline: "2026-12-25T21:25:35Z"
  nodeUID: a927f54b-029c-49b9-85ae-a590fa3874cd
  phase: Finishing
  podsLeft: 0
  startedAt: "2026-12-25T20:55:35Z"
---
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata:
  creationTimestamp: "2026-12-25T20:53:34Z"
  generation: 1
  name: timed-out
  uid: 396445ca-d830-4943-88b1-22607ff81627
spec:
  nodeName: timed-out
  onTimeout: Stay
  then: Hold
  timeout: 1m0s
status:
  blockers:
  - fix: delete it, or annotate it cluster-autoscaler.kubernetes.io/safe-to-evict=true
    message: pod default/bare-1 has no controller, so nothing would re-create it
    object: Pod default/bare-1
    reason: BarePod
  conditions:
  - lastTransitionTime: "2026-12-25T20:53:34Z"
    message: time ran out with 1 pod left
    reason: TimedOut
    status: "False"
    type: Drained
  nodeUID: bca96bce-c769-4649-a5ea-171c91b2235c
  phase: TimedOut
  podsLeft: 1
  podsTotal: 1
  startedAt: "2026-12-25T20:53:34Z"

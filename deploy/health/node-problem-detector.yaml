# For node-problem-detector, which sets a condition True for a fault. The names are those in its config folder.
# Its stock manifest reports only the first two. A condition that a Node lacks never matches.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeHealthPolicy
metadata:
  name: node-problem-detector
spec:
  selector: {}
  rules:
    - {name: kernel-deadlock, condition: {type: KernelDeadlock, status: "True"}, for: 2m, steps: [Reboot]}
    - {name: read-only-disk, condition: {type: ReadonlyFilesystem, status: "True"}, for: 2m, steps: [Reboot]}
    - {name: xfs-shutdown, condition: {type: XfsShutdown, status: "True"}, for: 2m, steps: [Reboot]}
    - {name: hardware-error, condition: {type: CperHardwareErrorFatal, status: "True"}, for: 2m, steps: [Hold]}
    # The detector first restarts these two by itself.
    - {name: runtime, condition: {type: ContainerRuntimeUnhealthy, status: "True"}, for: 10m, steps: [Reboot]}
    - {name: kubelet, condition: {type: KubeletUnhealthy, status: "True"}, for: 10m, steps: [Reboot]}
    - {name: runtime-restarts, condition: {type: FrequentContainerdRestart, status: "True"}, for: 10m, steps: [Reboot]}
    - {name: kubelet-restarts, condition: {type: FrequentKubeletRestart, status: "True"}, for: 10m, steps: [Reboot]}

# For EKS's node monitoring agent, which sets a condition False for a fault. The waits are those of Karpenter's node repair.
# Do not use it beside EKS's own node repair. To replace a machine that a reboot does not cure, add Destroy to the steps.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeHealthPolicy
metadata:
  name: eks
spec:
  selector: {}
  rules:
    # The agent overwrites the reason with each later finding, but adds to the message, so this rule reads the message.
    # DCGM's own errors and health codes are left out, because EKS does not repair a node for them either.
    - name: accelerator
      condition:
        type: AcceleratedHardwareReady
        status: "False"
        message: 'detected XID-|Double Bit error|NVLink errors|nvidia device files|GPUs for this instance type|Fabric Manager status|GPU fabric health|Discovered (\w+ Uncorrectable|DMA) Error'
      for: 10m
      steps: [Reboot]
    - {name: kernel, condition: {type: KernelReady, status: "False"}, for: 30m, steps: [Reboot]}
    - {name: runtime, condition: {type: ContainerRuntimeReady, status: "False"}, for: 30m, steps: [Reboot]}
    - {name: networking, condition: {type: NetworkingReady, status: "False"}, for: 30m, steps: [Reboot]}

# For NVIDIA's NVSentinel, which sets a condition True for a fatal fault. Run it with its own drainer and remediation off.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeHealthPolicy
metadata:
  name: nvidia
spec:
  # The GPU Operator's label. A rule is distrusted when it matches most of the selected nodes, so select no others.
  selector:
    matchLabels: {nvidia.com/gpu.present: "true"}
  rules:
    - {name: xid, condition: {type: SysLogsXIDError, status: "True"}, for: 1m, steps: [Reboot]}
    - {name: switch-xid, condition: {type: SysLogsSXIDError, status: "True"}, for: 1m, steps: [Reboot]}
    - {name: fallen-off-the-bus, condition: {type: SysLogsGPUFallenOff, status: "True"}, for: 1m, steps: [Reboot]}
    - {name: memory, condition: {type: GpuMemWatch, status: "True"}, for: 1m, steps: [Reboot]}
    - {name: nvlink, condition: {type: GpuNvlinkWatch, status: "True"}, for: 5m, steps: [Reboot]}
    - {name: pcie, condition: {type: GpuPcieWatch, status: "True"}, for: 5m, steps: [Reboot]}
    - {name: driver, condition: {type: GpuDriverWatch, status: "True"}, for: 5m, steps: [Reboot]}
    # A reboot does not help with these.
    - {name: inforom, condition: {type: GpuInforomWatch, status: "True"}, for: 5m, steps: [Hold]}
    - {name: thermal, condition: {type: GpuThermalWatch, status: "True"}, for: 10m, steps: [Hold]}
    - {name: power, condition: {type: GpuPowerWatch, status: "True"}, for: 10m, steps: [Hold]}

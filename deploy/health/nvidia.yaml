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
    # From DCGM 4.4.2, memory errors come as GpuAllWatch.
    - {name: all, condition: {type: GpuAllWatch, status: "True"}, for: 1m, steps: [Reboot]}
    # This is also True on a working node whose IMEX daemon is unhealthy, so the rule goes by the action that it recommends.
    - name: nvlink
      condition: {type: GpuNvlinkWatch, status: "True", message: 'Recommended Action=(COMPONENT_RESET|RESTART_VM|RESTART_BM)'}
      for: 5m
      steps: [Reboot]
    - {name: nvswitch, condition: {type: GpuNvswitchFatalWatch, status: "True"}, for: 5m, steps: [Reboot]}
    - {name: sm, condition: {type: GpuSmWatch, status: "True"}, for: 5m, steps: [Reboot]}
    - {name: mcu, condition: {type: GpuMcuWatch, status: "True"}, for: 5m, steps: [Reboot]}
    - {name: pmu, condition: {type: GpuPmuWatch, status: "True"}, for: 5m, steps: [Reboot]}
    - {name: pcie, condition: {type: GpuPcieWatch, status: "True"}, for: 5m, steps: [Reboot]}
    - {name: driver, condition: {type: GpuDriverWatch, status: "True"}, for: 5m, steps: [Reboot]}
    # A reboot does not help with these.
    - {name: inforom, condition: {type: GpuInforomWatch, status: "True"}, for: 5m, steps: [Hold]}
    - {name: thermal, condition: {type: GpuThermalWatch, status: "True"}, for: 10m, steps: [Hold]}
    - {name: power, condition: {type: GpuPowerWatch, status: "True"}, for: 10m, steps: [Hold]}
    - {name: thermal-margin, condition: {type: GpuThermalMarginWatch, status: "True"}, for: 10m, steps: [Hold]}
    - {name: power-brake, condition: {type: GpuPowerBrakeWatch, status: "True"}, for: 10m, steps: [Hold]}

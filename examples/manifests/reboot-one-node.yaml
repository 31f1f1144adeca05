# Drains worker-2, reboots it, and puts it back. It needs a provider that can restart machines, or the maintenance component.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata: {name: reboot-worker-2}
spec:
  nodeName: worker-2
  then: Reboot
  reason: a new kernel

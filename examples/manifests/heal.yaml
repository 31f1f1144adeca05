# Drains and reboots a node whose disk has become read-only. If the fault comes back, the node is held for a person.
# The condition is node-problem-detector's. deploy/health has whole policies.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeHealthPolicy
metadata: {name: disks}
spec:
  selector: {}
  rules:
    - name: read-only
      condition: {type: ReadonlyFilesystem, status: "True"}
      for: 2m
      steps: [Reboot]
  healthyFor: 10m

# For GKE's marks of host maintenance, on the machines that cannot be migrated live, such as those with GPUs and TPUs.
# On some versions of GKE a taint stays after the maintenance, so no rule does more than hold the node.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeHealthPolicy
metadata:
  name: gke
spec:
  selector: {}
  rules:
    - {name: terminating, taint: {key: cloud.google.com/impending-node-termination}, for: 0s, urgent: true}
    - {name: maintenance, label: {key: cloud.google.com/active-node-maintenance, value: ONGOING}, for: 0s, urgent: true}
    - {name: scheduled, label: {key: cloud.google.com/scheduled-maintenance-time}, for: 0s, deadlineFromLabel: true}
  healthyFor: 1m
  # This is the cap on a wave. Raise it if more nodes can be maintained together.
  maxPerHour: 20

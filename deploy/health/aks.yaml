# For AKS, which shows Azure's scheduled events as a Node condition. Only its message tells their kinds apart.
# No rule is for a Freeze, which pauses a machine for a few seconds, and so costs less than a drain.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeHealthPolicy
metadata:
  name: aks
spec:
  selector: {}
  rules:
    - {name: going, condition: {type: VMEventScheduled, status: "True", message: "^(Preempt|Terminate) "}, for: 0s, urgent: true}
    - {name: preemption, condition: {type: PreemptionScheduled, status: "True", message: "^Preempt "}, for: 0s, urgent: true}
    # These two can be announced days ahead, so they wait for a slot.
    - {name: maintenance, condition: {type: VMEventScheduled, status: "True", message: "^(Reboot|Redeploy) Scheduled"}, for: 0s}
  healthyFor: 1m
  # This is the cap on a wave of preemptions. Raise it if you have more Spot nodes.
  maxPerHour: 20
  drain: {timeout: 10m}

# Made by `make generate`. Do not edit.
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: nodekeeper
  namespace: nodekeeper
spec:
  groups:
  - name: nodekeeper
    rules:
    - alert: NodekeeperNotRunning
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#nodekeeper-is-not-running
        summary: No nodekeeper source leads, so nothing is failed over or drained.
      expr: absent(nodekeeper_leader == 1)
      for: 5m
      labels:
        severity: critical
    - alert: NodekeeperDeliveryFailing
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#status-says-that-delivery-is-failing
        summary: The source's events do not get through, or its queue of notices cannot
          be read. Run `nodekeeper status`.
      expr: max(nodekeeper_delivery_failing) == 1
      for: 5m
      labels:
        severity: critical
    - alert: NodekeeperStormBrake
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-is-dead
        summary: More than half of the nodes are not Ready, so failover acts only
          on proof of power-off.
      expr: max(nodekeeper_storm_brake) == 1
      for: 1m
      labels:
        severity: critical
    - alert: NodekeeperPodsNeedAPerson
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-is-dead
        summary: Pods stay down on {{ $labels.node }} until a person acts. Run `nodekeeper
          why {{ $labels.node }}`.
      expr: max by (node) (nodekeeper_pods_need_person) == 1
      labels:
        severity: critical
    - alert: NodekeeperWaitsOnFailedNode
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-is-dead
        summary: Pods cannot leave the failed node {{ $labels.node }}. Run `nodekeeper
          why {{ $labels.node }}`.
      expr: max by (node) (nodekeeper_node_waiting{function="failover"}) == 1
      for: 5m
      labels:
        severity: critical
    - alert: NodekeeperReadyOrphan
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#the-provider-fails-or-lacks-a-machine
        summary: The provider has no machine for the Ready node {{ $labels.node }}.
          Fix the inventory.
      expr: max by (node) (nodekeeper_ready_orphan) == 1
      for: 15m
      labels:
        severity: warning
    - alert: NodekeeperNeedsAPerson
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-needs-a-person
        summary: Only a person can end a wait of {{ $labels.kind }} {{ $labels.name
          }}. Run `nodekeeper status`.
      expr: max by (kind, name) (nodekeeper_needs_person{kind!="NodeDrain"}) == 1
      for: 1m
      labels:
        severity: warning
    - alert: NodekeeperDrainNeedsAPerson
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-drain-is-stuck
        summary: NodeDrain {{ $labels.drain }} will not finish by itself. See its
          status.blockers.
      expr: |-
        max by (drain) (
          label_replace(nodekeeper_needs_person{kind="NodeDrain"}, "drain", "$1", "name", "(.*)") or
          nodekeeper_drain_blocked{phase=~"TimedOut|Failed"} or
          nodekeeper_drain_blocked{reason!~"NoSlot|NotBefore|GroupClosed|Frozen|Delay|DisruptionBudget|PodTerminating|OptOut", phase!="Finishing"}
        ) == 1
      for: 15m
      labels:
        severity: warning
    - alert: NodekeeperNodeNeedsAPerson
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-needs-a-person
        summary: Only a person can end a wait on the node {{ $labels.node }}. Run
          `nodekeeper why {{ $labels.node }}`.
      expr: max by (node) (nodekeeper_node_needs_person unless on (node) nodekeeper_pods_need_person)
        == 1
      labels:
        severity: warning
    - alert: NodekeeperFailoverFrozen
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#stop-it-from-acting
        summary: Freeze {{ $labels.freeze }} has held failover for an hour. Run `nodekeeper
          unfreeze {{ $labels.freeze }}` if it was forgotten.
      expr: max by (freeze) (nodekeeper_freeze_active{scope="All"}) == 1
      for: 1h
      labels:
        severity: warning
    - alert: NodekeeperInvalidObject
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#an-object-is-invalid
        summary: A stored {{ $labels.kind }} cannot be used. Run `nodekeeper status`.
      expr: max by (kind) (nodekeeper_invalid_objects) > 0
      for: 15m
      labels:
        severity: warning
    - alert: NodekeeperProviderFailing
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#the-provider-fails-or-lacks-a-machine
        summary: Most calls to the provider fail, so nothing is fenced, reaped or
          repaired.
      expr: sum(rate(nodekeeper_provider_calls_total{outcome="error"}[30m])) / sum(rate(nodekeeper_provider_calls_total[30m]))
        > 0.5
      for: 15m
      labels:
        severity: warning
    - alert: NodekeeperStepsFailing
      annotations:
        runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#steps-keep-failing
        summary: Steps of {{ $labels.function }} keep failing. See its log.
      expr: sum by (function) (rate(nodekeeper_steps_total{outcome="failed"}[5m]))
        > 0
      for: 15m
      labels:
        severity: warning

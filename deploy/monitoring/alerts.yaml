# Prometheus rules. rules.yaml has the same as a PrometheusRule, for the Prometheus Operator.
groups:
  - name: nodekeeper
    rules:
      - alert: NodekeeperNotRunning
        expr: absent(nodekeeper_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No nodekeeper source leads, so nothing is failed over or drained.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#nodekeeper-is-not-running
      - alert: NodekeeperDeliveryFailing
        expr: max(nodekeeper_delivery_failing) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The source's events do not get through, or its queue of notices cannot be read. Run `nodekeeper status`.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#status-says-that-delivery-is-failing
      - alert: NodekeeperStormBrake
        expr: max(nodekeeper_storm_brake) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: More than half of the nodes are not Ready, so failover acts only on proof of power-off.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-is-dead
      - alert: NodekeeperPodsNeedAPerson
        expr: max by (node) (nodekeeper_pods_need_person) == 1
        labels: {severity: critical}
        annotations:
          summary: Pods stay down on {{ $labels.node }} until a person acts. Run `nodekeeper why {{ $labels.node }}`.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-is-dead
      - alert: NodekeeperWaitsOnFailedNode
        expr: max by (node) (nodekeeper_node_waiting{function="failover"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Pods cannot leave the failed node {{ $labels.node }}. Run `nodekeeper why {{ $labels.node }}`.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-is-dead
      - alert: NodekeeperReadyOrphan
        expr: max by (node) (nodekeeper_ready_orphan) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The provider has no machine for the Ready node {{ $labels.node }}. Fix the inventory.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#the-provider-fails-or-lacks-a-machine
      - alert: NodekeeperNeedsAPerson
        expr: max by (kind, name) (nodekeeper_needs_person{kind!="NodeDrain"}) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Only a person can end a wait of {{ $labels.kind }} {{ $labels.name }}. Run `nodekeeper status`.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-needs-a-person
      - alert: NodekeeperDrainNeedsAPerson
        expr: >-
          max by (drain) (
            label_replace(nodekeeper_needs_person{kind="NodeDrain"}, "drain", "$1", "name", "(.*)") or
            nodekeeper_drain_blocked{phase=~"TimedOut|Failed"} or
            nodekeeper_drain_blocked{reason!~"NoSlot|NotBefore|GroupClosed|Frozen|Delay|DisruptionBudget|PodTerminating|OptOut", phase!="Finishing"}
          ) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: NodeDrain {{ $labels.drain }} will not finish by itself. See its status.blockers.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-drain-is-stuck
      - alert: NodekeeperNodeNeedsAPerson
        expr: max by (node) (nodekeeper_node_needs_person unless on (node) nodekeeper_pods_need_person) == 1
        labels: {severity: warning}
        annotations:
          summary: Only a person can end a wait on the node {{ $labels.node }}. Run `nodekeeper why {{ $labels.node }}`.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#a-node-needs-a-person
      - alert: NodekeeperFailoverFrozen
        expr: max by (freeze) (nodekeeper_freeze_active{scope="All"}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Freeze {{ $labels.freeze }} has held failover for an hour. Run `nodekeeper unfreeze {{ $labels.freeze }}` if it was forgotten.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#stop-it-from-acting
      - alert: NodekeeperInvalidObject
        expr: max by (kind) (nodekeeper_invalid_objects) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A stored {{ $labels.kind }} cannot be used. Run `nodekeeper status`.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#an-object-is-invalid
      - alert: NodekeeperProviderFailing
        expr: >-
          sum(rate(nodekeeper_provider_calls_total{outcome="error"}[30m])) /
          sum(rate(nodekeeper_provider_calls_total[30m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most calls to the provider fail, so nothing is fenced, reaped or repaired.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#the-provider-fails-or-lacks-a-machine
      - alert: NodekeeperStepsFailing
        expr: sum by (function) (rate(nodekeeper_steps_total{outcome="failed"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Steps of {{ $labels.function }} keep failing. See its log.
          runbook_url: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md#steps-keep-failing

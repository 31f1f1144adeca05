{{/* Made by `make generate`. Do not edit. */}}
{{- if .Values.monitoring.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- with .Values.monitoring.labels }}
  labels: {{ toJson . }}
  {{- end }}
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
spec:
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [nodekeeper, nodekeeper-guard]}
  podMetricsEndpoints:
    - port: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- with .Values.monitoring.labels }}
  labels: {{ toJson . }}
  {{- end }}
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
spec:
  groups:
  - name: nodekeeper
    rules:
    - alert: NodekeeperNotRunning
      annotations:
        runbook_url: {{ printf "%s#nodekeeper-is-not-running" .Values.monitoring.runbookURL | quote }}
        summary: No nodekeeper source leads, so nothing is failed over or drained.
      expr: absent(nodekeeper_leader == 1)
      for: 5m
      labels:
        severity: critical
    - alert: NodekeeperDeliveryFailing
      annotations:
        runbook_url: {{ printf "%s#status-says-that-delivery-is-failing" .Values.monitoring.runbookURL | quote }}
        summary: The source's events do not get through, or its queue of notices cannot
          be read. Run `nodekeeper status`.
      expr: max(nodekeeper_delivery_failing) == 1
      for: 5m
      labels:
        severity: critical
    - alert: NodekeeperStormBrake
      annotations:
        runbook_url: {{ printf "%s#a-node-is-dead" .Values.monitoring.runbookURL | quote }}
        summary: More than half of the nodes are not Ready, so failover acts only
          on proof of power-off.
      expr: max(nodekeeper_storm_brake) == 1
      for: 1m
      labels:
        severity: critical
    - alert: NodekeeperPodsNeedAPerson
      annotations:
        runbook_url: {{ printf "%s#a-node-is-dead" .Values.monitoring.runbookURL | quote }}
        summary: Pods stay down on {{"{{"}} $labels.node }} until a person acts. Run `nodekeeper
          why {{"{{"}} $labels.node }}`.
      expr: max by (node) (nodekeeper_pods_need_person) == 1
      labels:
        severity: critical
    - alert: NodekeeperWaitsOnFailedNode
      annotations:
        runbook_url: {{ printf "%s#a-node-is-dead" .Values.monitoring.runbookURL | quote }}
        summary: Pods cannot leave the failed node {{"{{"}} $labels.node }}. Run `nodekeeper
          why {{"{{"}} $labels.node }}`.
      expr: max by (node) (nodekeeper_node_waiting{function="failover"}) == 1
      for: 5m
      labels:
        severity: critical
    - alert: NodekeeperReadyOrphan
      annotations:
        runbook_url: {{ printf "%s#the-provider-fails-or-lacks-a-machine" .Values.monitoring.runbookURL | quote }}
        summary: The provider has no machine for the Ready node {{"{{"}} $labels.node }}.
          Fix the inventory.
      expr: max by (node) (nodekeeper_ready_orphan) == 1
      for: 15m
      labels:
        severity: warning
    - alert: NodekeeperNeedsAPerson
      annotations:
        runbook_url: {{ printf "%s#a-node-needs-a-person" .Values.monitoring.runbookURL | quote }}
        summary: Only a person can end a wait of {{"{{"}} $labels.kind }} {{"{{"}} $labels.name
          }}. Run `nodekeeper status`.
      expr: max by (kind, name) (nodekeeper_needs_person{kind!="NodeDrain"}) == 1
      for: 1m
      labels:
        severity: warning
    - alert: NodekeeperDrainNeedsAPerson
      annotations:
        runbook_url: {{ printf "%s#a-drain-is-stuck" .Values.monitoring.runbookURL | quote }}
        summary: NodeDrain {{"{{"}} $labels.drain }} will not finish by itself. See its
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
        runbook_url: {{ printf "%s#a-node-needs-a-person" .Values.monitoring.runbookURL | quote }}
        summary: Only a person can end a wait on the node {{"{{"}} $labels.node }}. Run
          `nodekeeper why {{"{{"}} $labels.node }}`.
      expr: max by (node) (nodekeeper_node_needs_person unless on (node) nodekeeper_pods_need_person)
        == 1
      labels:
        severity: warning
    - alert: NodekeeperFailoverFrozen
      annotations:
        runbook_url: {{ printf "%s#stop-it-from-acting" .Values.monitoring.runbookURL | quote }}
        summary: Freeze {{"{{"}} $labels.freeze }} has held failover for an hour. Run `nodekeeper
          unfreeze {{"{{"}} $labels.freeze }}` if it was forgotten.
      expr: max by (freeze) (nodekeeper_freeze_active{scope="All"}) == 1
      for: 1h
      labels:
        severity: warning
    - alert: NodekeeperInvalidObject
      annotations:
        runbook_url: {{ printf "%s#an-object-is-invalid" .Values.monitoring.runbookURL | quote }}
        summary: A stored {{"{{"}} $labels.kind }} cannot be used. Run `nodekeeper status`.
      expr: max by (kind) (nodekeeper_invalid_objects) > 0
      for: 15m
      labels:
        severity: warning
    - alert: NodekeeperProviderFailing
      annotations:
        runbook_url: {{ printf "%s#the-provider-fails-or-lacks-a-machine" .Values.monitoring.runbookURL | quote }}
        summary: Most calls to the provider fail, so nothing is fenced, reaped or
          repaired.
      expr: sum(rate(nodekeeper_provider_calls_total{outcome="error"}[30m])) / sum(rate(nodekeeper_provider_calls_total[30m]))
        > 0.5
      for: 15m
      labels:
        severity: warning
    - alert: NodekeeperStepsFailing
      annotations:
        runbook_url: {{ printf "%s#steps-keep-failing" .Values.monitoring.runbookURL | quote }}
        summary: Steps of {{"{{"}} $labels.function }} keep failing. See its log.
      expr: sum by (function) (rate(nodekeeper_steps_total{outcome="failed"}[5m]))
        > 0
      for: 15m
      labels:
        severity: warning
{{- end }}

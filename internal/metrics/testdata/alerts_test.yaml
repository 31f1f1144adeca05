rule_files: [../../../deploy/monitoring/alerts.yaml]
tests:
  - name: a quiet cluster, with a standby and a drain that only waits its turn
    interval: 1m
    input_series:
      - {series: 'nodekeeper_leader{pod="a"}', values: 1+0x40}
      - {series: 'nodekeeper_leader{pod="b"}', values: 0+0x40}
      - {series: nodekeeper_storm_brake, values: 0+0x40}
      - {series: 'nodekeeper_drain_blocked{drain="d",phase="Queued",reason="NoSlot"}', values: 1+0x40}
      - {series: 'nodekeeper_drain_blocked{drain="e",phase="Draining",reason="OptOut"}', values: 1+0x40}
      - {series: 'nodekeeper_provider_calls_total{outcome="ok"}', values: 0+9x40}
      - {series: 'nodekeeper_provider_calls_total{outcome="error"}', values: 0+1x40}
      - {series: 'nodekeeper_steps_total{function="drain",outcome="failed"}', values: 3+0x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 35m, exp_samples: []}
  - name: everything at once
    interval: 1m
    input_series:
      - {series: nodekeeper_leader, values: 0+0x40}
      - {series: nodekeeper_storm_brake, values: 1+0x40}
      - {series: 'nodekeeper_node_waiting{node="db-1",function="failover"}', values: 1+0x40}
      - {series: 'nodekeeper_pods_need_person{node="db-1"}', values: 1+0x40}
      - {series: 'nodekeeper_node_needs_person{node="db-1",policy=""}', values: 1+0x40}
      - {series: 'nodekeeper_node_needs_person{node="gpu-1",policy="gpus"}', values: 1+0x40}
      - {series: 'nodekeeper_needs_person{kind="NodeGroup",name="workers"}', values: 1+0x40}
      - {series: 'nodekeeper_needs_person{kind="NodeDrain",name="a"}', values: 1+0x40}
      - {series: 'nodekeeper_needs_person{kind="NodeDrain",name="c"}', values: 1+0x40}
      - {series: 'nodekeeper_drain_blocked{drain="c",phase="Draining",reason="OptOut"}', values: 1+0x40}
      - {series: 'nodekeeper_ready_orphan{node="edge-1"}', values: 1+0x40}
      - {series: 'nodekeeper_drain_blocked{drain="a",phase="Draining",reason="BarePod"}', values: 1+0x40}
      - {series: 'nodekeeper_drain_blocked{drain="b",phase="TimedOut",reason="DisruptionBudget"}', values: 1+0x40}
      - {series: 'nodekeeper_provider_calls_total{outcome="error"}', values: 0+1x40}
      - {series: 'nodekeeper_steps_total{function="drain",outcome="failed"}', values: 0+1x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="NodekeeperNotRunning"}', value: 1}
          - {labels: '{alertname="NodekeeperStormBrake"}', value: 1}
          - {labels: '{alertname="NodekeeperWaitsOnFailedNode"}', value: 1}
          - {labels: '{alertname="NodekeeperPodsNeedAPerson"}', value: 1}
          - {labels: '{alertname="NodekeeperReadyOrphan"}', value: 1}
          - {labels: '{alertname="NodekeeperDrainNeedsAPerson"}', value: 3}
          - {labels: '{alertname="NodekeeperNodeNeedsAPerson"}', value: 1}
          - {labels: '{alertname="NodekeeperNeedsAPerson"}', value: 1}
          - {labels: '{alertname="NodekeeperProviderFailing"}', value: 1}
          - {labels: '{alertname="NodekeeperStepsFailing"}', value: 1}

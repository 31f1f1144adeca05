# No node is taken while the replica of examples/postgres lags, or is not streaming.
# It needs the Secret pg-monitor, with the password of a role that is in pg_monitor.
apiVersion: nodekeeper.io/v1alpha1
kind: DrainHook
metadata:
  name: replica-caught-up
spec:
  at: BeforeCordon
  podTemplate: pg-lag
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: pg-lag
  namespace: nodekeeper
template:
  spec:
    containers:
      - name: check
        image: postgres:18
        env:
          - {name: PGUSER, value: monitor}
          - {name: PGDATABASE, value: postgres}
          - {name: PGCONNECT_TIMEOUT, value: "5"}
          - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: pg-monitor, key: password}}}
        command: [sh, -euc]
        args:
          - |
            ask() { psql --host "$1.db.svc" --no-align --tuples-only --command "$2"; }
            written=$(ask pg-primary 'select pg_current_wal_flush_lsn()')
            sleep 2
            # On a quiet database, a replica that has lost its connection looks caught up.
            state=$(ask pg-replica 'select status from pg_stat_wal_receiver')
            [ "$state" = streaming ] || { echo "the replica is not streaming"; exit 1; }
            behind=$(ask pg-replica "select '$written'::pg_lsn - pg_last_wal_replay_lsn()")
            [ "$behind" -le 0 ] || { echo "the replica is $behind bytes behind"; exit 1; }

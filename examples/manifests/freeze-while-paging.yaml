# Holds drains, reboots and repairs while anyone is being paged. Failover goes on. It needs NODEKEEPER_PROMETHEUS_URL.
apiVersion: nodekeeper.io/v1alpha1
kind: Freeze
metadata: {name: paging}
spec:
  reason: someone is being paged
  whileQuery: ALERTS{severity="page", alertstate="firing"}

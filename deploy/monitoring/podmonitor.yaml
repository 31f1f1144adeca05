apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: nodekeeper
  namespace: nodekeeper
spec:
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [nodekeeper, nodekeeper-guard]}
  podMetricsEndpoints:
    - port: metrics

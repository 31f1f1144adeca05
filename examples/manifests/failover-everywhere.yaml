# Fails over every pod in the production namespaces. A namespace's own FailoverPolicy comes first.
apiVersion: nodekeeper.io/v1alpha1
kind: ClusterFailoverPolicy
metadata: {name: production}
spec:
  namespaceSelector:
    matchLabels: {environment: production}
  selector: {}

# Keeps a pool at four machines. Annotate a Node nodekeeper.io/replace=true, and its replacement is ordered before it goes.
# It needs a provider that has pools, and no autoscaler on the same pool.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeGroup
metadata: {name: web}
spec:
  selector:
    matchLabels: {pool: web}
  pool: web-asg   # the provider's name for it
  size: 4

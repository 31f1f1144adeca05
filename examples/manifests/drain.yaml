# Empties worker-1, and keeps it cordoned until you delete this object.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata: {name: worker-1}
spec:
  nodeName: worker-1
  reason: a disk is to be replaced
  surge: true   # wait for a single replica's replacement, however long it takes
  delay: 30s    # for load balancers to stop sending to the node
  timeout: 30m

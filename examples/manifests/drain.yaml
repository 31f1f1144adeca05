# Empties worker-1, and keeps it cordoned until you delete this object.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeDrain
metadata: {name: worker-1}
spec:
  nodeName: worker-1
  reason: a disk is to be replaced
  surge: true   # a single replica's replacement starts first; it needs the surge component
  delay: 30s    # for load balancers to stop sending to the node
  timeout: 30m

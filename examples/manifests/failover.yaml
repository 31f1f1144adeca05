# Moves the pods of one app off a dead node after 10 s, where Kubernetes waits 300 s, or for ever.
# A stateful pod still waits for proof that its machine is off.
apiVersion: nodekeeper.io/v1alpha1
kind: FailoverPolicy
metadata: {name: shop, namespace: default}
spec:
  selector:
    matchLabels: {app: shop}
  after: 10s

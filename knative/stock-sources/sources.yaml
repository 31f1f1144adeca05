apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata:
  name: nodekeeper
  namespace: nodekeeper
spec:
  serviceAccountName: nodekeeper-source
  mode: Resource # a reference to a deleted NodeDrain would not say which node to release
  namespaceSelector: {} # every namespace
  # Pods are left to the pings: this source sends one event at a time, and theirs would delay a Node's.
  resources:
    - {apiVersion: v1, kind: Node}
    - {apiVersion: policy/v1, kind: PodDisruptionBudget}
    - {apiVersion: nodekeeper.io/v1alpha1, kind: NodeDrain}
    - {apiVersion: nodekeeper.io/v1alpha1, kind: NodeGroup}
    - {apiVersion: nodekeeper.io/v1alpha1, kind: NodeMachine}
  sink:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: nodekeeper-classify}
---
# A ping sweeps the whole cluster, for what is due by the clock and for what the ApiServerSource dropped.
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: nodekeeper
  namespace: nodekeeper
spec:
  schedule: "*/15 * * * * *"
  sink:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: nodekeeper-classify}

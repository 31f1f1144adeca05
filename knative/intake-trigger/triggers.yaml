# Made by `make generate`. Do not edit.
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-intake-drain-requested
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.drain-requested
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-intake
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-intake-cloud-notice
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.cloud-notice
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-intake
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-intake-alerts
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.alerts
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-intake

# Made by `make generate`. Do not edit.
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-deadletter
  namespace: nodekeeper
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
      labels:
        app.kubernetes.io/name: nodekeeper-function
    spec:
      containers:
      - args:
        - deadletter
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        image: ko://github.com/nodekeeper/nodekeeper/cmd/nodekeeper
        name: nodekeeper
        resources:
          requests:
            cpu: 50m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
      enableServiceLinks: false
      serviceAccountName: nodekeeper-deadletter
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: nodekeeper
  namespace: nodekeeper
spec:
  delivery:
    backoffDelay: PT0.5S
    backoffPolicy: exponential
    deadLetterSink:
      ref:
        apiVersion: serving.knative.dev/v1
        kind: Service
        name: nodekeeper-deadletter
    retry: 3

# Made by `make generate`. Do not edit.
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-classify
  namespace: nodekeeper
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "1"
        autoscaling.knative.dev/min-scale: "1"
      labels:
        app.kubernetes.io/name: nodekeeper-function
    spec:
      containers:
      - args:
        - classify
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-notify
            optional: true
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
      serviceAccountName: nodekeeper-source
      timeoutSeconds: 60
---
apiVersion: sources.knative.dev/v1
kind: SinkBinding
metadata:
  name: nodekeeper-classify
  namespace: nodekeeper
spec:
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: nodekeeper
  subject:
    apiVersion: serving.knative.dev/v1
    kind: Service
    name: nodekeeper-classify

# Made by `make generate`. Do not edit.
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-failover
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
        - serve
        - failover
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
      serviceAccountName: nodekeeper-failover
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-failover
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-not-ready
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-failover
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-fence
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
        - serve
        - fence
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-provider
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
      serviceAccountName: nodekeeper-fence
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-fence
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-not-ready
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-fence
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-reap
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
        - serve
        - reap
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-provider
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
      serviceAccountName: nodekeeper-reap
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-reap
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-not-ready
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-reap
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-drain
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
        - serve
        - drain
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
      serviceAccountName: nodekeeper-drain
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-drain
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
      name: nodekeeper-drain
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-finish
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
        - serve
        - finish
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-provider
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
      serviceAccountName: nodekeeper-finish
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-finish
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-drained
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-finish
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-hook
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
        - serve
        - hook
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
      serviceAccountName: nodekeeper-hook
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-hook
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.hook-due
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-hook
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-assist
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
        - serve
        - assist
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
      serviceAccountName: nodekeeper-assist
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-assist
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.eviction-requested
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-assist
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-release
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
        - serve
        - release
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
      serviceAccountName: nodekeeper-release
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-release
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-released
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-release
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-record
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
        - serve
        - record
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
      serviceAccountName: nodekeeper-record
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-record
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-record
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-conform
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
        - serve
        - conform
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
      serviceAccountName: nodekeeper-conform
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-conform
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-conform
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-announce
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
        - serve
        - announce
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
      serviceAccountName: nodekeeper-announce
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-announce
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-announce
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-cleanup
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
        - serve
        - cleanup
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
      serviceAccountName: nodekeeper-cleanup
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-cleanup
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.node-deleted
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-cleanup
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-remedy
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
        - serve
        - remedy
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-provider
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
      serviceAccountName: nodekeeper-remedy
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-remedy
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.machine-due
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-remedy
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-scale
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
        - serve
        - scale
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-provider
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
      serviceAccountName: nodekeeper-scale
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-scale
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.group-changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-scale
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-health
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
        - serve
        - health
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
      serviceAccountName: nodekeeper-health
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-health
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.health-changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-health
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-brake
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
        - serve
        - brake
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
      serviceAccountName: nodekeeper-brake
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-brake
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.brake-changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-brake
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-query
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
        - serve
        - query
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-prometheus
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
      serviceAccountName: nodekeeper-query
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-query
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.query-due
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-query
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-audit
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
        - serve
        - audit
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
      serviceAccountName: nodekeeper-audit
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-audit
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.audit-due
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-audit
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-outage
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
        - serve
        - outage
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
      serviceAccountName: nodekeeper-outage
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-outage
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.outage-changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-outage
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-history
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
        - serve
        - history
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
      serviceAccountName: nodekeeper-history
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-history
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.history-due
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-history
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-notify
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
        - serve
        - notify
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
      serviceAccountName: nodekeeper-notify
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-notify
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.notification-due
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-notify
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-intake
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
        - serve
        - intake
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
      serviceAccountName: nodekeeper-intake
      timeoutSeconds: 60
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-notice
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
        - serve
        - notice
        env:
        - name: NODEKEEPER_NAMESPACE_FILE
          value: /var/run/secrets/kubernetes.io/serviceaccount/namespace
        envFrom:
        - configMapRef:
            name: nodekeeper-settings
        - secretRef:
            name: nodekeeper-provider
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
      serviceAccountName: nodekeeper-notice
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-notice
  namespace: nodekeeper
spec:
  broker: nodekeeper
  filter:
    attributes:
      type: io.nodekeeper.notice-due
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodekeeper-notice

{{/* Made by `make generate`. Do not edit. */}}
{{- if .Values.knative.enabled }}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-deadletter
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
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
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-failover
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-failover
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-fence
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-reap
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-finish
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-hook
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-assist
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-release
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-record
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-conform
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-announce
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-cleanup
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-remedy
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-scale
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-health
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-brake
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-query
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-audit
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-outage
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-history
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-notify
  namespace: {{ .Release.Namespace | quote }}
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
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  labels:
    networking.knative.dev/visibility: cluster-local
  name: nodekeeper-notice
  namespace: {{ .Release.Namespace | quote }}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/min-scale: "0"
        {{- include "nodekeeper.podAnnotations" . | nindent 8 }}
      labels: {{ merge (dict "app.kubernetes.io/name" "nodekeeper-function") .Values.podLabels | toJson }}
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
        image: {{ include "nodekeeper.image" . }}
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
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      timeoutSeconds: 60
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodekeeper-notice
  namespace: {{ .Release.Namespace | quote }}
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
---
apiVersion: sources.knative.dev/v1
kind: SinkBinding
metadata:
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
spec:
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: nodekeeper
  subject:
    apiVersion: apps/v1
    kind: Deployment
    name: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-failover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-failover
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-failover
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-failover
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-fence
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-fence
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-fence
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-fence
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-release
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-release
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-record
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-record
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-record
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-record
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-cleanup
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-cleanup
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-remedy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-remedy
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-remedy
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-remedy
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-brake
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-brake
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-brake
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-brake
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-outage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-outage
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-outage
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-outage
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source-notify
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-notify
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-notify
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-notify
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
{{- end }}

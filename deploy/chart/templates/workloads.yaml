{{- /* The two Deployments differ only in these. A test holds the result equal to that of deploy/standalone. */}}
{{- $run := dict "name" "nodekeeper" "account" "nodekeeper" "args" (list "run") "scheme" "http" "port" 8080 "servicePort" 80 "values" .Values }}
{{- $guard := dict "name" "nodekeeper-guard" "account" "nodekeeper-guard" "args" (list "webhook") "scheme" "https" "port" 8443 "servicePort" 443 "values" .Values.guard }}
{{- if .Values.knative.enabled }}
{{- $_ := set $run "account" "nodekeeper-source" }}
{{- $_ := set $run "args" (list "source" "--fallback=record,remedy,fence,failover,cleanup,release,brake,outage,notify") }}
{{- end }}
{{- range list $run $guard }}
{{- $isGuard := eq .name "nodekeeper-guard" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
spec:
  replicas: {{ .values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .name }}}
  template:
    metadata:
      labels: {{ merge (dict "app.kubernetes.io/name" .name) $.Values.podLabels | toJson }}
      annotations:
        {{- include "nodekeeper.podAnnotations" $ | nindent 8 }}
    spec:
      serviceAccountName: {{ .account }}
      {{- include "nodekeeper.pullSecrets" $ | nindent 6 }}
      priorityClassName: nodekeeper
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      {{- with $.Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {app.kubernetes.io/name: {{ .name }}}
      tolerations:
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        {{- range $.Values.tolerations }}
        - {{ toJson . }}
        {{- end }}
      containers:
        - name: nodekeeper
          image: {{ include "nodekeeper.image" $ }}
          args: {{ toJson .args }}
          envFrom:
            - configMapRef: {name: nodekeeper-settings}
            - secretRef: {name: nodekeeper-provider, optional: true}
            {{- if not $isGuard }}
            - secretRef: {name: nodekeeper-notify, optional: true}
            - secretRef: {name: nodekeeper-prometheus, optional: true}
            {{- end }}
          env:
            - {name: NODEKEEPER_NAMESPACE_FILE, value: /var/run/secrets/kubernetes.io/serviceaccount/namespace}
            - {name: PORT, value: "{{ .port }}"}
            - {name: NODEKEEPER_METRICS_PORT, value: "9090"}
            {{- if $isGuard }}
            - {name: TMPDIR, value: /dev/shm}
            {{- else }}
            - {name: GOGC, value: {{ ($.Values.settings).GOGC | default 50 | quote }}}
            {{- end }}
          ports:
            - {name: {{ .scheme }}, containerPort: {{ .port }}}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: {{ .scheme }}{{ if $isGuard }}, scheme: HTTPS{{ end }}}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: {{ .scheme }}{{ if $isGuard }}, scheme: HTTPS{{ end }}}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: {seconds: 3}
          resources: {{ toJson .values.resources }}
          securityContext:
            {{- include "nodekeeper.securityContext" $ | nindent 12 }}
          {{- if $.Values.volumes }}
          volumeMounts: {{ toJson $.Values.volumeMounts }}
      volumes: {{ toJson $.Values.volumes }}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
spec:
  selector: {app.kubernetes.io/name: {{ .name }}}
  ports:
    - {name: {{ .scheme }}, port: {{ .servicePort }}, targetPort: {{ .scheme }}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .name }}}
{{- end }}

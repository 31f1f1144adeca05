# Only a running nodekeeper can take its cordons and taints off, so this has it do that before Helm removes it.
apiVersion: batch/v1
kind: Job
metadata:
  name: nodekeeper-pre-delete
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    {{- include "nodekeeper.preDelete" . | nindent 4 }}
    helm.sh/hook-weight: "1"
    # Without this, Helm says only that the Job has failed, and not which node is in the way.
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: nodekeeper-pre-delete
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      restartPolicy: Never
      enableServiceLinks: false
      nodeSelector: {{ toJson .Values.nodeSelector }}
      {{- with (.Values.affinity).nodeAffinity }}
      affinity: {nodeAffinity: {{ toJson . }}}
      {{- end }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: nodekeeper
          image: {{ include "nodekeeper.image" . }}
          args: [pre-delete]
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          securityContext:
            {{- include "nodekeeper.securityContext" . | nindent 12 }}

{{/* Made by `make generate`. Do not edit. */}}
---
# The guard keeps its certificate here.
apiVersion: v1
kind: Secret
metadata:
  name: nodekeeper-guard
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: nodekeeper-guard
webhooks:
{{- if .Values.assist.enabled }}
  - name: assist.nodekeeper.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 10
    clientConfig:
      service:
        name: nodekeeper-guard
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-eviction
        port: 443
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods/eviction]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: nodekeeper.io/assist, operator: NotIn, values: ["false"]}
    matchConditions:
      - name: not-nodekeepers-own
        expression: "!request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodekeeper(-drain|-release|-assist|-remote)?$')"
{{- end }}
  - name: guard.nodekeeper.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      # The guard fills in caBundle.
      service:
        name: nodekeeper-guard
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-node-deletion
        port: 443
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [nodes]
        scope: Cluster
    # The API server settles these alone, so a guard that is down blocks none of them.
    matchConditions:
      - name: ready
        expression: >-
          has(oldObject.status) && has(oldObject.status.conditions) &&
          oldObject.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      - name: not-annotated
        expression: >-
          !has(oldObject.metadata.annotations) ||
          !('nodekeeper.io/allow-delete' in oldObject.metadata.annotations) ||
          oldObject.metadata.annotations['nodekeeper.io/allow-delete'] != 'true'
      - name: not-terminating
        expression: >-
          !has(oldObject.metadata.deletionTimestamp) &&
          !(has(oldObject.metadata.finalizers) && 'karpenter.sh/termination' in oldObject.metadata.finalizers)
      # Put the names of NODEKEEPER_GUARD_ALLOW in the list, for them to pass while the guard is down too.
      - name: not-on-the-allow-list
        expression: >-
          !{{ include "nodekeeper.guardAllow" . }}.exists(name, name == request.userInfo.username ||
          (has(request.userInfo.groups) && name in request.userInfo.groups))
  # This entry fails open, so that a guard that is down never blocks the deletion of a dead Node.
  - name: not-ready.guard.nodekeeper.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    clientConfig:
      service:
        name: nodekeeper-guard
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-node-deletion
        port: 443
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [nodes]
        scope: Cluster
    matchConditions:
      - name: not-ready
        expression: >-
          !has(oldObject.status) || !has(oldObject.status.conditions) ||
          !oldObject.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')

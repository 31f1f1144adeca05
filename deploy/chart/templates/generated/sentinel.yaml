{{/* Made by `make generate`. Do not edit. */}}
{{- if .Values.sentinel.enabled }}
---
# No Pod Security level below privileged admits a hostPath volume, so the DaemonSet has a namespace of its own.
apiVersion: v1
kind: Namespace
metadata:
  name: nodekeeper-sentinel
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-sentinel
  namespace: nodekeeper-sentinel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-sentinel
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-sentinel
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodekeeper-sentinel}
subjects:
  - {kind: ServiceAccount, name: nodekeeper-sentinel, namespace: nodekeeper-sentinel}
---
# RBAC alone would let each pod change the status, labels and annotations of every Node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-sentinel
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes/status], operations: [UPDATE]}
  matchConditions:
    - name: sentinel
      expression: request.userInfo.username.endsWith(':nodekeeper-sentinel')
  variables:
    - {name: is, expression: dyn(object)}
    - {name: was, expression: dyn(oldObject)}
  validations:
    - expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
      message: the sentinel may change only the Node that its pod runs on
    - expression: >-
        variables.is.metadata.all(key, key == 'managedFields' || variables.was.metadata[?key] == variables.is.metadata[?key]) &&
        variables.was.metadata.all(key, key == 'managedFields' || key in variables.is.metadata) &&
        variables.is.status.all(key, key == 'conditions' || variables.was.status[?key] == variables.is.status[?key]) &&
        variables.was.status.all(key, key in variables.is.status) &&
        object.status.?conditions.orValue([]).filter(c, c.type != 'RebootRequired') ==
        oldObject.status.?conditions.orValue([]).filter(c, c.type != 'RebootRequired')
      message: the sentinel may change only the condition RebootRequired
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-sentinel
spec:
  policyName: nodekeeper-sentinel
  validationActions: [Deny]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nodekeeper-sentinel
  namespace: nodekeeper-sentinel
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: nodekeeper-sentinel}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodekeeper-sentinel}
    spec:
      serviceAccountName: nodekeeper-sentinel
      {{- include "nodekeeper.pullSecrets" . | nindent 6 }}
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux}
      # These Nodes have no host to watch, and the toleration below would let a pod onto them.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: type, operator: NotIn, values: [virtual-kubelet]}
                  - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
      tolerations:
        - {operator: Exists}
      containers:
        - name: sentinel
          image: {{ include "nodekeeper.image" . }}
          args: [sentinel, $(NODE_NAME), /host/run/reboot-required]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          volumeMounts:
            - {name: run, mountPath: /host/run, readOnly: true}
          resources:
            requests: {cpu: 1m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        # A file that comes and goes cannot be mounted by itself.
        - name: run
          hostPath: {path: /var/run, type: Directory}
{{- end }}

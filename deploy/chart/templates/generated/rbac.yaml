{{/* Made by `make generate`. Do not edit. */}}
---
# The history calls an approver verified because of this. It also keeps one from doing more to a hook's status than approve.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-approver
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [nodekeeper.io], apiVersions: ["*"], resources: [drainhooks/status], operations: [UPDATE]}
  variables:
    - {name: is, expression: "dyn(object).?status.orValue({})"}
    - {name: was, expression: "dyn(oldObject).?status.orValue({})"}
  validations:
    - expression: variables.is.?approvals.orValue([]).all(a, a in variables.was.?approvals.orValue([]) || a.by == request.userInfo.username)
      messageExpression: "'an approval must be in your own name: ' + request.userInfo.username"
    # The function hook may update the status. An approver, and the function audit, may only patch it.
    - expression: |-
        authorizer.group('nodekeeper.io').resource('drainhooks').subresource('status').check('update').allowed() ||
        [variables.is, variables.was].all(s, s.all(key, key in ['approvals', 'warnings'] || variables.is[?key] == variables.was[?key]))
      message: an approver may change only status.approvals
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-approver
spec:
  policyName: nodekeeper-approver
  validationActions: [Deny]
---
# RBAC alone would let an account that may patch a Node's status mark it Ready, or change its addresses and labels.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-node-status
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes/status], operations: [UPDATE]}
  matchConditions:
    - name: nodekeeper
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodekeeper(-announce)?$')
  variables:
    - {name: is, expression: dyn(object)}
    - {name: was, expression: dyn(oldObject)}
    - {name: types, expression: "['MaintenancePlanned', 'DrainInProgress', 'Drained', 'MaintenanceInProgress']"}
    - {name: now, expression: "dyn(object).status.?conditions.orValue([])"}
    - {name: before, expression: "dyn(oldObject).status.?conditions.orValue([])"}
  validations:
    - expression: |-
        [variables.is, variables.was].all(n,
          n.metadata.all(key, key == 'managedFields' || variables.is.metadata[?key] == variables.was.metadata[?key]) &&
          n.status.all(key, key == 'conditions' || variables.is.status[?key] == variables.was.status[?key]))
      message: nodekeeper may change only its own lifecycle conditions in a Node's status
    # A condition that is False is nobody's claim on the node, so nodekeeper may write over it.
    - expression: |-
        variables.now.all(c, c in variables.before || (c.type in variables.types && c.?reason.orValue('') == 'Nodekeeper')) &&
        variables.before.all(c, c in variables.now || (c.type in variables.types && (c.?reason.orValue('') == 'Nodekeeper' || c.status == 'False')))
      message: nodekeeper may change only its own lifecycle conditions in a Node's status
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-node-status
spec:
  policyName: nodekeeper-node-status
  validationActions: [Deny]
---
# RBAC alone would let an account that may patch pods change their images, and so act as any ServiceAccount.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-pods
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}
  matchConditions:
    - name: nodekeeper
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodekeeper(-drain|-release|-assist|-guard|-remote)?$')
  variables:
    - {name: is, expression: dyn(object).metadata}
    - {name: was, expression: dyn(oldObject).metadata}
    - {name: surges, expression: "!request.userInfo.username.endsWith(':nodekeeper-guard')"}
    - name: labels
      expression: "['nodekeeper.io/assisted'] + (variables.surges ? ['pod-template-hash', 'nodekeeper.io/surged'] : [])"
    - name: annotations
      expression: |-
        ['nodekeeper.io/eviction-request'] + (variables.surges ?
        ['nodekeeper.io/surged-from', 'nodekeeper.io/surged-by', 'nodekeeper.io/surged-at', 'karpenter.sh/do-not-disrupt'] : [])
    - {name: labelsNow, expression: "object.metadata.?labels.orValue({})"}
    - {name: labelsBefore, expression: "oldObject.metadata.?labels.orValue({})"}
    - {name: annotationsNow, expression: "object.metadata.?annotations.orValue({})"}
    - {name: annotationsBefore, expression: "oldObject.metadata.?annotations.orValue({})"}
  validations:
    - expression: |-
        object.spec == oldObject.spec &&
        [variables.is, variables.was].all(m, m.all(key,
          key in ['labels', 'annotations', 'ownerReferences', 'managedFields'] || variables.is[?key] == variables.was[?key]))
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
    - expression: |-
        [variables.labelsNow, variables.labelsBefore].all(m, m.all(key,
          key in variables.labels || variables.labelsNow[?key] == variables.labelsBefore[?key])) &&
        [variables.annotationsNow, variables.annotationsBefore].all(m, m.all(key,
          key in variables.annotations || variables.annotationsNow[?key] == variables.annotationsBefore[?key]))
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
    # The hash only moves from one label to the other, so a pod cannot be put in another ReplicaSet or Service.
    - expression: |-
        variables.labelsNow[?'pod-template-hash'].or(variables.labelsNow[?'nodekeeper.io/surged']) ==
        variables.labelsBefore[?'pod-template-hash'].or(variables.labelsBefore[?'nodekeeper.io/surged'])
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
    - expression: |-
        variables.is.?ownerReferences == variables.was.?ownerReferences || (variables.surges &&
        ('nodekeeper.io/surged' in variables.labelsNow) != ('nodekeeper.io/surged' in variables.labelsBefore) &&
        [variables.is, variables.was].all(m, m.?ownerReferences.orValue([]).all(o,
          (o.?controller.orValue(false) && o.apiVersion == 'apps/v1' && o.kind in ['ReplicaSet', 'Deployment']) ||
          (o in variables.is.?ownerReferences.orValue([]) && o in variables.was.?ownerReferences.orValue([])))))
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-pods
spec:
  policyName: nodekeeper-pods
  validationActions: [Deny]
---
# The history calls an evictor verified because of this: only nodekeeper can note a request on a pod.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-evictor
spec:
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: nodekeeper.io/assisted, operator: Exists}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, pods/status], operations: [CREATE, UPDATE]}
  validations:
    - expression: |-
        !('nodekeeper.io/assisted' in object.metadata.?labels.orValue({})) ||
        (oldObject != null && 'nodekeeper.io/assisted' in oldObject.metadata.?labels.orValue({}) &&
          object.metadata.?annotations[?'nodekeeper.io/eviction-request'] == oldObject.metadata.?annotations[?'nodekeeper.io/eviction-request']) ||
        authorizer.group('nodekeeper.io').resource('evictionnotes').check('create').allowed()
      message: only nodekeeper may set the label nodekeeper.io/assisted, or change the request that goes with it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-evictor
spec:
  policyName: nodekeeper-evictor
  validationActions: [Deny]
---
# The history calls a requester verified because of this: nobody can put another's name on a NodeDrain.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-requester
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [nodekeeper.io], apiVersions: ["*"], resources: [nodedrains], operations: [CREATE, UPDATE]}
  variables:
    - name: who
      expression: object.metadata.?annotations[?'nodekeeper.io/requested-by'].orValue('')
  validations:
    - expression: oldObject == null || variables.who == oldObject.metadata.?annotations[?'nodekeeper.io/requested-by'].orValue('')
      message: the annotation nodekeeper.io/requested-by cannot be changed
    # A group and a health policy are named by the functions that write their status. intake names the caller whose token it has had reviewed.
    - expression: |-
        oldObject != null || variables.who in ['', request.userInfo.username] ||
        (variables.who.startsWith('NodeGroup ') ?
          authorizer.group('nodekeeper.io').resource('nodegroups').subresource('status').check('update').allowed() :
        variables.who.startsWith('NodeHealthPolicy ') ?
          authorizer.group('nodekeeper.io').resource('nodehealthpolicies').subresource('status').check('update').allowed() :
          authorizer.group('authentication.k8s.io').resource('tokenreviews').check('create').allowed())
      messageExpression: "'the annotation nodekeeper.io/requested-by must be left out, or be your own name: ' + request.userInfo.username"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-requester
spec:
  policyName: nodekeeper-requester
  validationActions: [Deny]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-deadletter
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-failover
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-failover
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - delete
- apiGroups:
  - nodekeeper.io
  resources:
  - failoverpolicies
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - clusterfailoverpolicies
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - list
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-failover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-failover
subjects:
- kind: ServiceAccount
  name: nodekeeper-failover
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-failover
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-failover
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-failover
subjects:
- kind: ServiceAccount
  name: nodekeeper-failover
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-fence
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-fence
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - list
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-fence
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-fence
subjects:
- kind: ServiceAccount
  name: nodekeeper-fence
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-fence
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-inventory
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-fence
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-fence
subjects:
- kind: ServiceAccount
  name: nodekeeper-fence
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-reap
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-reap
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-reap
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-reap
subjects:
- kind: ServiceAccount
  name: nodekeeper-reap
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-reap
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-inventory
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-reap
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-reap
subjects:
- kind: ServiceAccount
  name: nodekeeper-reap
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-drain
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains/status
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - delete
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - list
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-drain
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-drain
subjects:
- kind: ServiceAccount
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-ledger
  - nodekeeper-remote-ledgers
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
  - update
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-reboot
  - nodekeeper-update
  resources:
  - podtemplates
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-drain
subjects:
- kind: ServiceAccount
  name: nodekeeper-drain
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-finish
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-finish
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains/status
  verbs:
  - update
  - patch
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-finish
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-finish
subjects:
- kind: ServiceAccount
  name: nodekeeper-finish
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-finish
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-ledger
  - nodekeeper-control-plane
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-control-plane
  resources:
  - configmaps
  verbs:
  - update
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-reboot
  - nodekeeper-update
  resources:
  - podtemplates
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-finish
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-finish
subjects:
- kind: ServiceAccount
  name: nodekeeper-finish
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-hook
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-hook
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks/status
  verbs:
  - update
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-hook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-hook
subjects:
- kind: ServiceAccount
  name: nodekeeper-hook
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-hook
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - podtemplates
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-hook
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-hook
subjects:
- kind: ServiceAccount
  name: nodekeeper-hook
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-assist
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-assist
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - evictionnotes
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - delete
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-assist
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-assist
subjects:
- kind: ServiceAccount
  name: nodekeeper-assist
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-release
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-release
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-release
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-release
subjects:
- kind: ServiceAccount
  name: nodekeeper-release
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-record
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-record
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-record
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-record
subjects:
- kind: ServiceAccount
  name: nodekeeper-record
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-record
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-control-plane
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-record
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-record
subjects:
- kind: ServiceAccount
  name: nodekeeper-record
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-conform
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-conform
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-conform
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-conform
subjects:
- kind: ServiceAccount
  name: nodekeeper-conform
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-announce
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-announce
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-announce
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-announce
subjects:
- kind: ServiceAccount
  name: nodekeeper-announce
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-cleanup
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-cleanup
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - delete
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - delete
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - list
  - delete
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-cleanup
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-cleanup
subjects:
- kind: ServiceAccount
  name: nodekeeper-cleanup
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-remedy
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-remedy
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - list
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines/status
  verbs:
  - update
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-remedy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-remedy
subjects:
- kind: ServiceAccount
  name: nodekeeper-remedy
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-remedy
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-inventory
  - nodekeeper-control-plane
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-repairs
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
  - update
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-remedy
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-remedy
subjects:
- kind: ServiceAccount
  name: nodekeeper-remedy
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-scale
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-scale
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups
  verbs:
  - list
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups/status
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
  - create
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-scale
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-scale
subjects:
- kind: ServiceAccount
  name: nodekeeper-scale
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-scale
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-reboot
  - nodekeeper-update
  resources:
  - podtemplates
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-scale
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-scale
subjects:
- kind: ServiceAccount
  name: nodekeeper-scale
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-health
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-health
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies
  verbs:
  - list
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies/status
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - get
  - list
  - create
  - patch
  - delete
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-health
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-health
subjects:
- kind: ServiceAccount
  name: nodekeeper-health
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-health
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-health
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-health
subjects:
- kind: ServiceAccount
  name: nodekeeper-health
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-brake
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-brake
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-brake
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-brake
subjects:
- kind: ServiceAccount
  name: nodekeeper-brake
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-brake
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-brake
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-brake
subjects:
- kind: ServiceAccount
  name: nodekeeper-brake
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-query
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-query
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes/status
  verbs:
  - update
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-query
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-query
subjects:
- kind: ServiceAccount
  name: nodekeeper-query
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-audit
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-audit
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - failoverpolicies
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - clusterfailoverpolicies
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups/status
  verbs:
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies/status
  verbs:
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks/status
  verbs:
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - failoverpolicies/status
  verbs:
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - clusterfailoverpolicies/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-audit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-audit
subjects:
- kind: ServiceAccount
  name: nodekeeper-audit
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-audit
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resources:
  - podtemplates
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-audit
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-audit
subjects:
- kind: ServiceAccount
  name: nodekeeper-audit
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-outage
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-outage
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - list
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-outage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-outage
subjects:
- kind: ServiceAccount
  name: nodekeeper-outage
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-outage
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-outage
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-outage
subjects:
- kind: ServiceAccount
  name: nodekeeper-outage
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-history
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-history
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - list
  - create
  - patch
  - delete
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-history
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-history
subjects:
- kind: ServiceAccount
  name: nodekeeper-history
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-notify
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-notify
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-notify
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-notify
subjects:
- kind: ServiceAccount
  name: nodekeeper-notify
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-notify
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-notifications
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-notify
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-notify
subjects:
- kind: ServiceAccount
  name: nodekeeper-notify
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-intake
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-intake
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - get
  - create
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - list
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-intake
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-intake
subjects:
- kind: ServiceAccount
  name: nodekeeper-intake
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-notice
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-notice
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
  - create
  - patch
  - delete
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - patch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-notice
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-notice
subjects:
- kind: ServiceAccount
  name: nodekeeper-notice
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-source
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-source
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
  - list
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - failoverpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - clusterfailoverpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-source
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-source
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - create
  - update
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-interruptions
  resources:
  - configmaps
  verbs:
  - get
  - create
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - podtemplates
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-source
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-guard
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-guard
rules:
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingwebhookconfigurations
  verbs:
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - nodekeeper-guard
  resources:
  - validatingwebhookconfigurations
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodekeeper-guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-guard
subjects:
- kind: ServiceAccount
  name: nodekeeper-guard
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-guard
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-guard
  resources:
  - secrets
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-inventory
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-guard
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-guard
subjects:
- kind: ServiceAccount
  name: nodekeeper-guard
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-requester
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - nodekeeper-source
  resources:
  - clusterrolebindings
  verbs:
  - get
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - nodekeeper-drain
  resources:
  - clusterroles
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-viewer
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
  - list
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodemachines
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodegroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - failoverpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - clusterfailoverpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodehealthpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedisruptions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-control-plane
  - nodekeeper-interruptions
  - nodekeeper-inventory
  - nodekeeper-ledger
  - nodekeeper-notifications
  - nodekeeper-remote-ledgers
  - nodekeeper-repairs
  - nodekeeper-settings
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - nodekeeper-reboot
  - nodekeeper-update
  resources:
  - podtemplates
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - resourcequotas
  verbs:
  - list
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - list
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - nodekeeper-source
  resources:
  - clusterrolebindings
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-freezer
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - get
  - list
  - create
  - delete
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-approver
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
- apiGroups:
  - nodekeeper.io
  resources:
  - drainhooks/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodekeeper-intake-caller
rules:
- apiGroups:
  - nodekeeper.io
  resources:
  - drainrequests
  verbs:
  - create
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: nodekeeper
description: nodekeeper is needed most when nodes have failed, and room is short.
value: 1000000000 # the highest that is not reserved for the system

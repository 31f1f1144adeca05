{{/* Made by `make generate`. Do not edit. */}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    {{- include "nodekeeper.preDelete" . | nindent 4 }}
  name: nodekeeper-pre-delete
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    {{- include "nodekeeper.preDelete" . | nindent 4 }}
  name: nodekeeper-pre-delete
rules:
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - nodekeeper-drain
  resources:
  - clusterroles
  verbs:
  - get
- apiGroups:
  - nodekeeper.io
  resources:
  - freezes
  verbs:
  - create
  - delete
- apiGroups:
  - nodekeeper.io
  resources:
  - nodedrains
  verbs:
  - list
  - patch
  - delete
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
  - nodekeeper.io
  resources:
  - drainhooks
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    {{- include "nodekeeper.preDelete" . | nindent 4 }}
  name: nodekeeper-pre-delete
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodekeeper-pre-delete
subjects:
- kind: ServiceAccount
  name: nodekeeper-pre-delete
  namespace: {{ .Release.Namespace | quote }}

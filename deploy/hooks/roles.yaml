# Made by `make generate`. Do not edit.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-hook-pods
  namespace: nodekeeper
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-hook-pods
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-hook-pods
subjects:
- kind: ServiceAccount
  name: nodekeeper-hook
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper

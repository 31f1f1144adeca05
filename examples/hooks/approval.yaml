# No machine is removed until someone in the group dba has run `nodekeeper approve NODE`.
apiVersion: nodekeeper.io/v1alpha1
kind: DrainHook
metadata:
  name: sign-off
spec:
  at: BeforeCordon
  then: [DeleteNode, Destroy]
  timeout: 4h
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: dba-approves-drains
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodekeeper-approver}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: dba}

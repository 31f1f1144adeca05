# Made by `make generate`. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-deadletter
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-failover
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-failover
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-failover
subjects:
- kind: ServiceAccount
  name: nodekeeper-failover
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-fence
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-fence
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-fence
subjects:
- kind: ServiceAccount
  name: nodekeeper-fence
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-reap
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-reap
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-reap
subjects:
- kind: ServiceAccount
  name: nodekeeper-reap
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-drain
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-drain
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-drain
subjects:
- kind: ServiceAccount
  name: nodekeeper-drain
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-finish
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-finish
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-finish
subjects:
- kind: ServiceAccount
  name: nodekeeper-finish
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-hook
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-hook
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-hook
subjects:
- kind: ServiceAccount
  name: nodekeeper-hook
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-assist
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-release
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-record
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-record
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-record
subjects:
- kind: ServiceAccount
  name: nodekeeper-record
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-conform
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-announce
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-cleanup
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-remedy
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-remedy
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-remedy
subjects:
- kind: ServiceAccount
  name: nodekeeper-remedy
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-scale
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-scale
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-scale
subjects:
- kind: ServiceAccount
  name: nodekeeper-scale
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-health
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-health
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-health
subjects:
- kind: ServiceAccount
  name: nodekeeper-health
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-brake
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-brake
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-brake
subjects:
- kind: ServiceAccount
  name: nodekeeper-brake
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-query
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-audit
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-audit
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-audit
subjects:
- kind: ServiceAccount
  name: nodekeeper-audit
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-outage
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-outage
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-outage
subjects:
- kind: ServiceAccount
  name: nodekeeper-outage
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-history
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-notify
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-notify
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-notify
subjects:
- kind: ServiceAccount
  name: nodekeeper-notify
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-intake
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-notice
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-source
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper
- kind: ServiceAccount
  name: nodekeeper
  namespace: nodekeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodekeeper-guard
  namespace: nodekeeper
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-guard
  namespace: nodekeeper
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
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-guard
subjects:
- kind: ServiceAccount
  name: nodekeeper-guard
  namespace: nodekeeper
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

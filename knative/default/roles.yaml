# Made by `make generate`. Do not edit.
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-failover
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-failover
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-fence
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-fence
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-record
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-record
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-remedy
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-remedy
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-brake
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-brake
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-outage
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-outage
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper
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
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-source-notify
  namespace: nodekeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-notify
subjects:
- kind: ServiceAccount
  name: nodekeeper-source
  namespace: nodekeeper

# No node is taken until Rook says that Ceph is healthy. The same shape works for any operator's object.
apiVersion: nodekeeper.io/v1alpha1
kind: DrainHook
metadata:
  name: ceph-healthy
spec:
  at: BeforeCordon
  podTemplate: ceph-health
  timeout: 2h
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: ceph-health
  namespace: nodekeeper
template:
  spec:
    serviceAccountName: ceph-health # a pod that names an account gets its token
    initContainers:
      # Rook asks Ceph once a minute, so until then its status may be from before the last node went down.
      - {name: pause, image: "busybox:1.37.0", command: [sleep, "70"]}
    containers:
      - name: check
        image: registry.k8s.io/kubectl:v1.34.3
        args: [wait, --namespace=rook-ceph, cephcluster/rook-ceph, "--for=jsonpath={.status.ceph.health}=HEALTH_OK", --timeout=5m]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ceph-health
  namespace: nodekeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ceph-health
  namespace: rook-ceph
rules:
  - {apiGroups: [ceph.rook.io], resources: [cephclusters], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ceph-health
  namespace: rook-ceph
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ceph-health}
subjects:
  - {kind: ServiceAccount, name: ceph-health, namespace: nodekeeper}

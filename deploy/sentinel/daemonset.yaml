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
          image: ko://github.com/nodekeeper/nodekeeper/cmd/nodekeeper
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

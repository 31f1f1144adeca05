apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodekeeper-guard
  namespace: nodekeeper
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: nodekeeper-guard}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodekeeper-guard}
    spec:
      serviceAccountName: nodekeeper-guard
      priorityClassName: nodekeeper
      enableServiceLinks: false # they would look like NODEKEEPER_* settings
      terminationGracePeriodSeconds: 60
      nodeSelector: {kubernetes.io/os: linux}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: type, operator: NotIn, values: [virtual-kubelet]}
      topologySpreadConstraints:
        # Tainted nodes do not count, so both replicas still run when only one node can take them.
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {app.kubernetes.io/name: nodekeeper-guard}
      tolerations:
        # A replica on a failed node is replaced after 30 s, and not the usual 300.
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      containers:
        - name: nodekeeper
          image: ko://github.com/nodekeeper/nodekeeper/cmd/nodekeeper
          args: [webhook]
          envFrom:
            - configMapRef: {name: nodekeeper-settings}
            - secretRef: {name: nodekeeper-provider, optional: true}
          env:
            - {name: NODEKEEPER_NAMESPACE_FILE, value: /var/run/secrets/kubernetes.io/serviceaccount/namespace}
            - {name: PORT, value: "8443"}
            - {name: NODEKEEPER_METRICS_PORT, value: "9090"}
            - {name: TMPDIR, value: /dev/shm} # This is for its copy of the certificate. An emptyDir would stop `kubectl drain`.
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: {seconds: 3} # for the Service to stop sending here
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: nodekeeper-guard
  namespace: nodekeeper
spec:
  selector: {app.kubernetes.io/name: nodekeeper-guard}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nodekeeper-guard
  namespace: nodekeeper
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: nodekeeper-guard}

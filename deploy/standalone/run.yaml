apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodekeeper
  namespace: nodekeeper
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: nodekeeper}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodekeeper}
    spec:
      serviceAccountName: nodekeeper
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
            matchLabels: {app.kubernetes.io/name: nodekeeper}
      tolerations:
        # A replica on a failed node is replaced after 30 s, and not the usual 300.
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      containers:
        - name: nodekeeper
          image: ko://github.com/nodekeeper/nodekeeper/cmd/nodekeeper
          args: [run]
          envFrom:
            - configMapRef: {name: nodekeeper-settings}
            - secretRef: {name: nodekeeper-provider, optional: true}
            - secretRef: {name: nodekeeper-notify, optional: true}
            - secretRef: {name: nodekeeper-prometheus, optional: true}
          env:
            - {name: NODEKEEPER_NAMESPACE_FILE, value: /var/run/secrets/kubernetes.io/serviceaccount/namespace}
            - {name: PORT, value: "8080"}
            - {name: NODEKEEPER_METRICS_PORT, value: "9090"}
            - {name: GOGC, value: "50"} # The heap is mostly the cache, which lasts. By default Go lets it grow to twice that.
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: {seconds: 3} # for the Service to stop sending here
          resources:
            requests: {cpu: 100m, memory: 128Mi} # no limit: the cache grows with the cluster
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
  name: nodekeeper
  namespace: nodekeeper
spec:
  selector: {app.kubernetes.io/name: nodekeeper}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nodekeeper
  namespace: nodekeeper
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: nodekeeper}

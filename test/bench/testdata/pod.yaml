# A Deployment's pod with a sidecar, as a kubelet has reported on it. The API server adds its defaults and managedFields.
metadata:
  name: orders
  namespace: default
  generateName: orders-5d8f7c9b6d-
  labels:
    app.kubernetes.io/name: orders
    app.kubernetes.io/instance: orders-production
    app.kubernetes.io/version: 1.24.3
    app.kubernetes.io/component: api
    app.kubernetes.io/part-of: shop
    app.kubernetes.io/managed-by: Helm
    helm.sh/chart: orders-1.24.3
    pod-template-hash: 5d8f7c9b6d
  annotations:
    checksum/config: 7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b7b
    kubectl.kubernetes.io/restartedAt: "2026-01-01T00:00:00Z"
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
  ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: orders-5d8f7c9b6d, uid: 0b5e3f0c-6f0a-4c57-9d53-3c1c8a1f7e21, controller: true, blockOwnerDeletion: true}
spec:
  nodeName: none
  serviceAccountName: orders
  securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app.kubernetes.io/name: orders}}}
  containers:
    - name: orders
      image: registry.example.com/shop/orders:1.24.3
      ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
      env:
        - {name: LOG_LEVEL, value: "info"}
        - {name: LOG_FORMAT, value: "json"}
        - {name: HTTP_PORT, value: "8080"}
        - {name: DATABASE_HOST, value: "orders-db-rw.orders.svc.cluster.local"}
        - {name: DATABASE_POOL_SIZE, value: "20"}
        - {name: CACHE_URL, value: "redis://cache.orders.svc.cluster.local:6379"}
        - {name: QUEUE_BROKERS, value: "kafka-0.kafka.svc:9092,kafka-1.kafka.svc:9092"}
        - {name: OTEL_SERVICE_NAME, value: "orders"}
        - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.monitoring.svc:4317"}
        - {name: FEATURE_FLAGS, value: "new-checkout,fast-search"}
        - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {name: orders-db, key: password}}}
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}
      readinessProbe: {httpGet: {path: /readyz, port: http}}
      livenessProbe: {httpGet: {path: /healthz, port: http}}
      securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      volumeMounts:
        - {name: config, mountPath: /etc/orders}
        - {name: tmp, mountPath: /tmp}
        - {name: kube-api-access-x7k2p, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
    - name: proxy
      image: registry.example.com/shop/proxy:1.24.3
      args: [--upstream=127.0.0.1:8080, --listen=:8443]
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}}
      volumeMounts:
        - {name: kube-api-access-x7k2p, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  volumes:
    - {name: config, configMap: {name: orders}}
    - {name: tmp, emptyDir: {}}
    - name: kube-api-access-x7k2p
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3607}
          - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
          - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
status:
  phase: Running
  qosClass: Burstable
  hostIP: 10.0.12.34
  podIP: 10.244.12.34
  startTime: "2026-01-01T00:00:00Z"
  conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}
    - {type: Ready, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}
    - {type: Initialized, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}
    - {type: ContainersReady, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}
    - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: "2026-01-01T00:00:05Z"}
  containerStatuses:
    - name: orders
      ready: true
      started: true
      restartCount: 0
      image: registry.example.com/shop/orders:1.24.3
      imageID: registry.example.com/shop/orders@sha256:4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f
      containerID: containerd://9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c
      state: {running: {startedAt: "2026-01-01T00:00:05Z"}}
    - name: proxy
      ready: true
      started: true
      restartCount: 0
      image: registry.example.com/shop/proxy:1.24.3
      imageID: registry.example.com/shop/proxy@sha256:4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f
      containerID: containerd://9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c9c
      state: {running: {startedAt: "2026-01-01T00:00:05Z"}}

# A PostgreSQL primary and a streaming replica, with no operator. docs/databases.md walks through it.
# It needs the namespace db, the Secret pg, and a default StorageClass whose volumes can move between nodes.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: pg-primary, namespace: db}
spec:
  serviceName: pg-primary
  replicas: 1 # a second would be a second primary
  selector:
    matchLabels: {app: pg-primary}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
  template:
    metadata:
      labels: {app: pg-primary, database: pg}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {database: pg}}}
      containers:
        - name: postgres
          image: postgres:18
          env:
            - {name: PGDATA, value: /data/pg}
            - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: pg, key: password}}}
          command: [sh, -euc]
          args:
            - |
              # The folder gets its name last, so that a crash leaves no half-made database.
              if [ ! -d /data/pg ]; then
                rm -rf /data/new
                printf %s "$PGPASSWORD" | initdb /data/new --username postgres --pwfile /dev/stdin --auth scram-sha-256
                echo "host all,replication all all scram-sha-256" >>/data/new/pg_hba.conf
                mv /data/new /data/pg
              fi
              exec postgres -c listen_addresses='*' -c wal_keep_size=1GB
          readinessProbe: {exec: {command: [pg_isready]}, periodSeconds: 2, timeoutSeconds: 5}
          resources: {requests: {cpu: 250m, memory: 256Mi}}
          volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: pg-replica, namespace: db}
spec:
  serviceName: pg-replica
  replicas: 1
  selector:
    matchLabels: {app: pg-replica}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
  template:
    metadata:
      labels: {app: pg-replica, database: pg}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {database: pg}}}
      containers:
        - name: postgres
          image: postgres:18
          env:
            - {name: PGDATA, value: /data/pg}
            - {name: PGCONNECT_TIMEOUT, value: "5"}
            - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: pg, key: password}}}
          command: [sh, -euc]
          args:
            - |
              until [ -d /data/pg ]; do
                rm -rf /data/new
                pg_basebackup --pgdata /data/new --host pg-primary --username postgres --checkpoint fast --write-recovery-conf &&
                  mv /data/new /data/pg || sleep 2
              done
              exec postgres -c listen_addresses='*'
          readinessProbe: {exec: {command: [pg_isready]}, periodSeconds: 2, timeoutSeconds: 5}
          resources: {requests: {cpu: 250m, memory: 256Mi}}
          volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: v1
kind: Service
metadata: {name: pg-primary, namespace: db}
spec:
  selector: {app: pg-primary}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Service
metadata: {name: pg-replica, namespace: db}
spec:
  selector: {app: pg-replica}
  ports: [{port: 5432}]
---
# A drain takes only one of the two at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pg, namespace: db}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {database: pg}
---
# Each starts again on another node, with its volume, once its own machine is proven off.
apiVersion: nodekeeper.io/v1alpha1
kind: FailoverPolicy
metadata: {name: pg, namespace: db}
spec:
  selector:
    matchLabels: {database: pg}

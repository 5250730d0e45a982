# PostgreSQL on one NUMA node, with reserved IOPS and bandwidth on the disk behind its local volume.
# The node's profile must list that disk, with berth.dev/disk-iops and berth.dev/disk-bandwidth.
# Set the volume's node and folder below, make the folder, and give the database a password:
#   kubectl create secret generic database --from-literal password=...
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: database
# At scheduling.criticalPriority, so neither outside load nor a stale report keeps it from its data.
value: 1000000
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: database
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: database
spec:
  storageClassName: database
  accessModes: [ReadWriteOnce]
  capacity: {storage: 2Gi}
  local: {path: /mnt/disks/a/database}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [worker-1]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: database
spec:
  storageClassName: database
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: database
spec:
  clusterIP: None
  selector: {app: database}
  ports: [{name: postgresql, port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  serviceName: database
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
      annotations:
        # Unlike the resource berth.dev/numa, this lets the pod come through a reboot of its node.
        berth.dev/numa-count: "1"
    spec:
      schedulerName: berth
      priorityClassName: database
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: database}}
        - {name: secret, secret: {secretName: database}}
      containers:
        - name: postgresql
          image: postgres:17
          command:
            - sh
            - -ec
            - |
              if [ ! -s "$PGDATA/PG_VERSION" ]; then
                initdb --auth-local=peer --auth-host=scram-sha-256 --pwfile=/secret/password
                echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
              fi
              exec postgres -c 'listen_addresses=*' -k "$PGHOST"
          env:
            - {name: PGDATA, value: /data/postgresql}
            - {name: PGHOST, value: /tmp}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secret, mountPath: /secret, readOnly: true}
          readinessProbe:
            exec: {command: [pg_isready]}
            periodSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits:
              memory: 1Gi
              berth.dev/disk-iops: 2k
              berth.dev/disk-bandwidth: 100M

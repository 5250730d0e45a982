# A Spark job, in local mode, that shuffles on two disks. The node's profile must list two scratch
# disks with berth.dev/disk-bandwidth.
#
# The entry point passes BERTH_DISKS on. Do not put those paths in spark.local.dir for Spark on
# Kubernetes: it mounts an emptyDir over each, and the files would land on the boot disk.
apiVersion: batch/v1
kind: Job
metadata:
  name: shuffle
spec:
  backoffLimit: 0
  template:
    spec:
      schedulerName: berth
      restartPolicy: Never
      securityContext: {runAsUser: 185}
      containers:
        - name: spark
          image: apache/spark:4.0.1
          workingDir: /tmp
          command:
            - sh
            - -ec
            - |
              export SPARK_LOCAL_DIRS="$BERTH_DISKS"
              exec /opt/spark/bin/spark-sql --master 'local[*]' --driver-memory 600m \
                --conf spark.sql.shuffle.partitions=8 --conf spark.sql.adaptive.enabled=false \
                -e 'SELECT count(DISTINCT sha2(string(id), 256)) FROM range(3000000)'
          resources:
            requests: {cpu: "1", memory: 1536Mi}
            limits:
              memory: 1536Mi
              berth.dev/numa: 1
              berth.dev/disk: 2
              berth.dev/disk-bandwidth: 200M
              berth.dev/disk-space: 3Gi

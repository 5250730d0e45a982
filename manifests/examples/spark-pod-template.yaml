# A template for Spark's executors, which puts their shuffle and spill files on two scratch disks:
#   spark-submit --conf spark.kubernetes.executor.podTemplateFile=spark-pod-template.yaml ...
# Spark uses every volume whose name begins with spark-local-dir-, and fills in the rest of the pod.
apiVersion: v1
kind: Pod
metadata:
  labels:
    berth.dev/managed: "true"
  annotations:
    berth.dev/scratch-volumes: spark-local-dir-1,spark-local-dir-2
spec:
  volumes:
    - {name: spark-local-dir-1, emptyDir: {sizeLimit: 1Gi}}
    - {name: spark-local-dir-2, emptyDir: {sizeLimit: 1Gi}}
  containers:
    - name: executor
      volumeMounts:
        - {name: spark-local-dir-1, mountPath: /spill/1}
        - {name: spark-local-dir-2, mountPath: /spill/2}
      resources:
        limits:
          berth.dev/disk-bandwidth: 200M

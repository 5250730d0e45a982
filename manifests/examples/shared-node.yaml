# Batch work for the machines of shared-node.values.yaml. It names none of Berth's resources: the
# scheduler alone makes its pods wait for room. Three fit beside any other pod that requests memory.
apiVersion: batch/v1
kind: Job
metadata:
  name: backfill
spec:
  completions: 4
  parallelism: 4
  template:
    metadata:
      labels: {app: backfill}
    spec:
      schedulerName: berth
      nodeSelector: {example.com/shared: "true"}
      restartPolicy: Never
      containers:
        - name: main
          image: busybox:1.37
          command: [sh, -c, "trap exit TERM; sleep 60 & wait"]
          resources:
            requests: {cpu: 10m, memory: 1Gi}

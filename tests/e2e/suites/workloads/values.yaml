# Disks as manifests/examples/database.yaml and spark.yaml expect them. A NUMA node of one CPU
# makes a pin visible on a machine that has a single real one.
profiles:
  - &base
    name: base
    nodeSelector: {e2e/profile: base}
    outsideLoad: score
    numaNodes:
      - {id: 0, cpus: "0", memory: 6Gi}
    disks:
      - path: /mnt/disks/*
        resources:
          berth.dev/disk-bandwidth: {capacity: 500 MB/s}
          berth.dev/disk-iops: {capacity: 10k}
  - {<<: *base, name: load, nodeSelector: {e2e/profile: load}, outsideLoad: refuse}
  - {<<: *base, name: lending, nodeSelector: {e2e/profile: lending}, spare: {enabled: true, window: 4s}}
  - {<<: *base, nodeSelector: {}}

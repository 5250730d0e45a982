# Only values that every release knows.
profiles:
  - name: base
    outsideLoad: score
    # A NUMA node of one CPU makes a pin visible on a machine that has a single real one.
    numaNodes:
      - {id: 0, cpus: "0", memory: 4Gi}
    disks:
      - path: /mnt/disks/a
        class: fast
        resources: &rates
          berth.dev/disk-bandwidth: {capacity: 200 MB/s}
          berth.dev/disk-iops: {capacity: 10k}
      - {path: /mnt/disks/b, class: slow, resources: *rates}

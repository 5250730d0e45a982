# The emulated node as it is: two NUMA nodes of 2 CPUs and 2 GiB, each with a disk of 20 MB/s.
load:
  deadZone: 2%
  fallSamples: 3

profiles:
  - &base
    name: base
    nodeSelector: {e2e/profile: base}
    # An emulated kubelet alone can keep a CPU busy.
    outsideLoad: score
    disks:
      - path: /mnt/disks/a
        class: a
        resources: &rate
          berth.dev/disk-bandwidth: {capacity: 20 MB/s}
          berth.dev/disk-iops: {capacity: 10k}
      - {path: /mnt/disks/b, class: b, resources: *rate}

  - <<: *base
    name: load
    nodeSelector: {e2e/profile: load}
    outsideLoad: refuse
  - {<<: *base, name: unlimited, nodeSelector: {e2e/profile: unlimited}, diskLimits: false}
  - {<<: *base, nodeSelector: {}}

# The Helm values of every suite that has none of its own. A test picks a profile with `use_profile`.
# The default share of a large memory is wider than the tolerance of the outside-load test.
load:
  deadZone: 1%

resourceTypes:
  - {name: example.com/network, unit: bit/s, scope: node, min: 1 Mbit/s, max: 10 Gbit/s}

profiles:
  - &base
    name: base
    nodeSelector: {e2e/profile: base}
    # Whatever else runs on this machine must not decide a test.
    outsideLoad: score
    # A NUMA node of one CPU makes a pin visible on a machine that has a single real one.
    numaNodes:
      - {id: 0, cpus: "0", memory: 4Gi}
    disks:
      - &a
        path: /mnt/disks/a
        class: fast
        resources:
          berth.dev/disk: {capacity: 64}
          berth.dev/disk-bandwidth: {capacity: 200 MB/s}
          berth.dev/disk-iops: {capacity: 10k}
      - &b
        path: /mnt/disks/b
        class: slow
        storageClasses: [provisioned]
        resources:
          berth.dev/disk: {capacity: 16}
          berth.dev/disk-bandwidth: {capacity: 1.6 Gbit/s}
          berth.dev/disk-iops: {capacity: 10k}
      - {path: /mnt/disks/spare-*, class: spare}

  - name: load
    nodeSelector: {e2e/profile: load}
    disks: [*a, *b]

  - {name: real, nodeSelector: {e2e/profile: real}, outsideLoad: score, disks: [*a, *b]}
  - {<<: *base, name: observe, nodeSelector: {e2e/profile: observe}, mode: observe}
  - {<<: *base, name: schedule, nodeSelector: {e2e/profile: schedule}, mode: schedule}
  - {<<: *base, name: unlimited, nodeSelector: {e2e/profile: unlimited}, diskLimits: false}

  - <<: *base
    name: network
    nodeSelector: {e2e/profile: network}
    resources:
      example.com/network: {capacity: 1.25GB/s}

  - <<: *base
    name: tuned
    nodeSelector: {e2e/profile: tuned}
    disks:
      - <<: *a
        resources:
          berth.dev/disk-bandwidth: {capacity: 100 MB/s, overcommit: 2, burst: 1.5, perSlot: 10MB/s}
      - {<<: *b, scratch: false}

  - <<: *base
    name: shrunk
    nodeSelector: {e2e/profile: shrunk}
    disks:
      - <<: *a
        resources:
          berth.dev/disk: {capacity: 1}
          berth.dev/disk-bandwidth: {capacity: 10 MB/s}

  - &narrow
    <<: *base
    name: narrow
    nodeSelector: {e2e/profile: narrow}
    disks:
      - <<: *a
        resources:
          berth.dev/disk-bandwidth: {capacity: 20 MB/s}
  - {<<: *narrow, name: narrow-evict, nodeSelector: {e2e/profile: narrow-evict}, outsideLoad: evict}

  - {<<: *base, nodeSelector: {}}

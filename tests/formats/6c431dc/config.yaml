load:
  deadZone: 1%
  fallSamples: 5
  interval: 2s
  riseSamples: 2
profiles:
- diskLimits: false
  mode: observe
  name: watched
  nodeSelector:
    pool: watched
- disks:
  - class: fast
    keepFree: 10%
    path: /mnt/disks/a
    resources:
      berth.dev/disk:
        capacity: 4
      berth.dev/disk-bandwidth:
        burst: 1.5
        capacity: 200 MB/s
        overcommit: 2
        perSlot: 10MB/s
      berth.dev/disk-iops:
        capacity: 10k
  - class: slow
    keepFree: 100Mi
    path: /mnt/disks/b
    resources:
      berth.dev/disk:
        capacity: 4
  - folder: false
    path: /mnt/disks/absent
    scratch: false
  mode: enforce
  name: data
  nodeSelector:
    kubernetes.io/hostname: local
  numaNodes:
  - cpus: "0"
    distances:
    - 10
    - 21
    id: 0
    memory: 2Gi
  - cpus: "1"
    distances:
    - 21
    - 10
    id: 1
    memory: 1Gi
  outsideLoad: score
  resources:
    cpu:
      overcommit: 1.5
    example.com/network:
      capacity: 25 Gbit/s
reports:
  heartbeat: 1m
  staleAfter: 4m
resourceTypes:
- max: 10 Gbit/s
  min: 1 Mbit/s
  name: example.com/network
  scope: node
  unit: bit/s
scheduling:
  criticalPriority: 5000
  shortlist: 20
  strategy: pack

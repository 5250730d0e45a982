# Helm values for release 6c431dc. They set every key of the programs' configuration file.
resourceTypes:
  - {name: example.com/network, unit: bit/s, scope: node, min: 1 Mbit/s, max: 10 Gbit/s}
profiles:
  - name: watched
    nodeSelector: {pool: watched}
    mode: observe
    diskLimits: false
  - name: data
    nodeSelector: {kubernetes.io/hostname: local}
    mode: enforce
    outsideLoad: score
    resources:
      cpu: {overcommit: 1.5}
      example.com/network: {capacity: 25 Gbit/s}
    numaNodes:
      - {id: 0, cpus: "0", memory: 2Gi, distances: [10, 21]}
      - {id: 1, cpus: "1", memory: 1Gi, distances: [21, 10]}
    disks:
      - path: /mnt/disks/a
        class: fast
        keepFree: 10%
        resources:
          berth.dev/disk: {capacity: 4}
          berth.dev/disk-bandwidth: {capacity: 200 MB/s, overcommit: 2, burst: 1.5, perSlot: 10MB/s}
          berth.dev/disk-iops: {capacity: 10k}
      - path: /mnt/disks/b
        class: slow
        keepFree: 100Mi
        resources:
          berth.dev/disk: {capacity: 4}
      - {path: /mnt/disks/absent, folder: false, scratch: false}
scheduling: {strategy: pack, shortlist: 20, criticalPriority: 5000}
load: {interval: 2s, deadZone: 1%, riseSamples: 2, fallSamples: 5}
reports: {heartbeat: 1m, staleAfter: 4m}
logging: {level: debug, format: json}
plugin: {maxUnavailable: 1}
extender: {weight: 3}

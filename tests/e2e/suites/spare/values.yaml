# Times are short, so that the tests are.
load: {interval: 1s}

profiles:
  - &base
    name: keeping
    nodeSelector: {e2e/profile: keeping}
    outsideLoad: score
    disks:
      - path: /mnt/disks/a
        resources:
          berth.dev/disk: {capacity: 2}
          berth.dev/disk-bandwidth: {capacity: 20 MB/s}
  - <<: *base
    name: base
    nodeSelector: {}
    spare: {enabled: true, window: 4s, starvedAfter: 5s}

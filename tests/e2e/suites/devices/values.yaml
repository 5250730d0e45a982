# The tests make the drives, in the emulated node's own kernel.
profiles:
  - outsideLoad: score
    disks:
      - path: /dev/loop7
        storageClasses: [logical]
        resources:
          berth.dev/disk-bandwidth: {capacity: 10 MB/s}
      - {path: /mnt/disks/made-*, class: made, quota: true}

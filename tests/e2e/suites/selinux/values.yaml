profiles:
  - {outsideLoad: score, disks: [{path: /mnt/disks/a}]}

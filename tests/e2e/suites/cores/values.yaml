# On the emulated node, NUMA node 0 has the CPUs 0-3 under one cache and 4-7 under another, and NUMA
# node 1 has 8-11. Each core has two neighbouring CPUs.
profiles:
  # An emulated kubelet alone can keep a CPU busy.
  - outsideLoad: score
    disks: [{path: "/mnt/disks/[ab]"}]

# The defaults, but that the lab's own control plane, which is outside load, refuses no pod.
profiles:
  - outsideLoad: score

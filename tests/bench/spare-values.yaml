# The defaults, but for a window that a benchmark can wait for, and that the lab's own control plane
# refuses no ordinary pod.
profiles:
  - outsideLoad: score
    spare: {enabled: true, window: 20s}

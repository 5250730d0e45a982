profiles:
  - outsideLoad: score
    spare: {enabled: true, window: 4s}

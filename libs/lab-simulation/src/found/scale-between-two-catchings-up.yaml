# A second catching up took a scale for older than the offline one that the log had before it.
seed: 1850214
site: { strategy: routed, routers: [ambassador] }
rollout: { spec: { replicas: 1 } }
world: {}
workers: 1
faults: { latency: 0.3 }
script:
  - { after: 38334, do: database, up: false }
  - { after: 67541, do: scale, replicas: 8 }
  - { after: 249, do: database, up: true }
  - { after: 132, do: scale, replicas: 4 }
lastImage: false
viaObject: false

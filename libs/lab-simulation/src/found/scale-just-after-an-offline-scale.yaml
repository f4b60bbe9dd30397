# A scale through the API wins over an offline one that came a second before it.
seed: 723804
site: { strategy: routed, routers: [alb] }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - { after: 15876, do: restore }
  - { after: 50, do: retry }
  - { after: 119, do: database, up: false }
  - { after: 1225, do: scale, replicas: 6 }
  - { after: 813, do: database, up: true }
  - { after: 400, do: scale, replicas: 5 }
lastImage: false
viaObject: false

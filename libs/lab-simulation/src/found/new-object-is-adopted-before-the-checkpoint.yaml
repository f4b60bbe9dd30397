# After a wipe. A hold would lose the scale that has not reached the object yet.
seed: 1771244
site: { strategy: routed, routers: [alb] }
rollout: {}
world: {}
workers: 1
faults: { latency: 0.3 }
script:
  - { after: 31062, do: orphan }
  - { after: 103806, do: takeBack, via: object }
  - { after: 155, do: wipe }
  - { after: 5208, do: scale, replicas: 7 }
lastImage: false
viaObject: true

# An ALB's old rule must not pass for a write that follows an adoption in mid-release.
seed: 419059
site: { strategy: routed, routers: [alb], pingPong: true }
rollout: { metadata: { annotations: { sluice/on-new-revision: queue } } }
world: { ruleLag: 7192, podStart: 21323 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 25884, do: deploy, version: v3 }
  - { after: 505, do: disown }
  - { after: 788, do: takeBack, via: api }
lastImage: false
viaObject: true

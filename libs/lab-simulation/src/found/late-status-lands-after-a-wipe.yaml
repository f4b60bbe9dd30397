# It must not undo the image that has been set since.
seed: 1766392
site: { strategy: routed, routers: [ambassador] }
rollout: { spec: { strategy: { canary: { dynamicStableScale: true } } } }
world: {}
workers: 1
faults: { lostReply: 0.03, lateWrite: 0.1 }
script:
  - { after: 1248, do: disown }
  - { after: 1213, do: takeBack, via: object }
  - { after: 10750, do: wipe }
  - { after: 0, do: deploy, version: v2 }
lastImage: false
viaObject: true

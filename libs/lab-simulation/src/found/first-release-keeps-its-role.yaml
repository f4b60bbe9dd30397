# A first release that is superseded keeps its role while an unpinned selector rests on that.
seed: 430229
site: { strategy: routed, stableIngress: alb, roleSelectors: true, routers: [alb] }
rollout: {}
world: { podStart: 20939, targetLag: 14437 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 50320, do: breakPods, version: v2 }
  - { after: 27615, do: deleteObject }
  - { after: 71776, do: takeBack, via: object }
  - { after: 216448, do: deploy, version: v3 }
  - { after: 21006, do: world, change: { awsThrottled: true } }
lastImage: false
viaObject: true

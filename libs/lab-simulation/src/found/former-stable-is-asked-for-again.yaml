# A revision that is released again keeps its pods while the stable Service still rests on them.
seed: 414175
site: { strategy: basic, stableIngress: nginx }
rollout: { spec: { replicas: 5, strategy: { canary: { steps: [{ pause: { duration: 2 } }] } } } }
world: {}
workers: 1
faults: { stall: 0.03, badWatch: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 179, do: promoteFull }
  - { after: 32329, do: deploy, version: v1 }
lastImage: false
viaObject: false

# A removal fences every ReplicaSet, since nobody will be there to undo a late write.
seed: 4972
site: { strategy: routed, routers: [alb], pingPong: true }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 0 }] } } } }
world: {}
workers: 3
faults: { refusal: 0.1, lateWrite: 0.3, badWatch: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 14347, do: undo }
  - { after: 109689, pounces: true, do: remove }
lastImage: false

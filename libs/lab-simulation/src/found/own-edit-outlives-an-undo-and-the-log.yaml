# Sluice's own edit of an object was taken for a user's once the log was lost, and undid an undo.
seed: 1817148
site: { strategy: routed, unnamed: { selects: stable }, routers: [istio-subsets] }
rollout: {}
world: {}
workers: 1
faults: { stall: 0.3, lateWrite: 0.3, badJob: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 11080, do: abort }
  - { after: 86631, pounces: true, do: undo }
  - { after: 86631, pounces: true, do: pause }
  - { after: 24675, do: abort }
  - { after: 86631, pounces: true, do: abort }
  - { after: 173262, pounces: true, do: world, change: { awsThrottled: false } }
  - { after: 387, do: wipe }
lastImage: false
viaObject: true

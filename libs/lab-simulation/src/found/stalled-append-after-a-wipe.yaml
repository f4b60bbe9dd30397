# An append that has stalled across a wipe does not land on the new log, at the same version.
seed: 741181
site:
  { strategy: routed, stableIngress: alb, unnamed: { selects: stable }, routers: [istio-subsets] }
rollout:
  { spec: { strategy: { canary: { steps: [{ setWeight: 75 }, { pause: { duration: 29 } }] } } } }
world: {}
workers: 2
faults: { stall: 0.03, lateWrite: 0.03, databaseError: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 29493, do: promoteFull }
  - { after: 55694, do: stopStarting, version: v1 }
  - { after: 207456, pounces: true, do: promote }
  - { after: 3034, do: deploy, version: v3 }
  - { after: 207456, pounces: true, do: abort }
  - { after: 207456, pounces: true, do: world, change: { ruleLag: 60079 } }
  - { after: 207456, pounces: true, do: world, change: { awsThrottled: false } }
  - { after: 10653, do: wipe }
  - { after: 35919, do: scale, replicas: 5 }
lastImage: false
viaObject: false

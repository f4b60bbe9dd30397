# A worker stalls on its way to take the role off the old pods, and goes on when they are the stable ones again.
seed: 1400252
site: { strategy: basic, instanceTargets: true, unnamed: { selects: stable, ingress: nginx } }
rollout: { spec: { replicas: 3 } }
world: { ruleLag: 258406, podStart: 15028, targetLag: 1285, targetPropagation: 7617 }
workers: 2
faults: { stall: 0.1, latency: 0.03, lateWrite: 0.03, throttle: 0.03 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 5000, do: promoteFull },
    { after: 4217109, do: rollback },
    { after: 479014, do: deploy, version: v3 },
    { after: 70301, do: undo },
    { after: 190907, do: deploy, version: v4 },
    { after: 5041812, pounces: true, do: edit, patch: { spec: { paused: true } } },
  ]
lastImage: false
viaObject: false

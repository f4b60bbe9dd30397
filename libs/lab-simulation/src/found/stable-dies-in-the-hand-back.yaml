# A stable that dies while it is on both lanes does not block its fix.
seed: 4134
site: { strategy: routed, routers: [alb] }
rollout: { spec: { strategy: { canary: { steps: [{ pause: {} }], dynamicStableScale: true } } } }
world: { ruleLag: 29647 }
workers: 1
faults: { databaseError: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 53332, do: promoteFull }
  - { after: 106854, do: breakPods, version: v2 }
lastImage: false

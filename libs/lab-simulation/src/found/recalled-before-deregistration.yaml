# A rollback relies on a pod that was recalled from a drain, and that its ALB has yet to deregister.
seed: 9514304
site: { strategy: routed, unnamed: {}, routers: [alb], pingPong: true }
rollout:
  { spec: { strategy: { canary: { steps: [{ setWeight: 75 }], dynamicStableScale: true } } } }
world: { targetLag: 9547, healthCheck: 6036 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 5136, do: promoteFull }
  - { after: 27442, do: scale, replicas: 8 }
  - { after: 3605, do: rollback }
lastImage: false
viaObject: false

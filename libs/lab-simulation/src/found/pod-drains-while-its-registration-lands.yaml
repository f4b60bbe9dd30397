# A pod was drained and stopped while its registration with a Service that had just let it go was on its way.
seed: 1821413
site: { strategy: routed, stableIngress: alb, hook: no-sleep, routers: [ambassador] }
rollout: { spec: { strategy: { canary: { steps: [{ setCanaryScale: { replicas: 1 } }] } } } }
world: { targetLag: 2731, healthCheck: 109 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 7376, do: scale, replicas: 1 }
  - { after: 1246, do: restart }
  - { after: 2926, do: rollback }
lastImage: false
viaObject: false

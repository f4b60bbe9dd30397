# The lower count must not cost the evicted pod's replacement.
seed: 1765434
site: { strategy: routed, routers: [gateway-alb] }
rollout: { spec: { replicas: 2, strategy: { canary: { dynamicStableScale: true } } } }
world: { ruleLag: 929, podStart: 6350, targetPropagation: 1841, readinessGates: true }
workers: 1
faults: { kill: 0.1, lateWrite: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 351303, do: rollback }
  - { after: 125511, pounces: true, do: freeze }
  - { after: 125511, pounces: true, do: restart }
  - { after: 251022, pounces: true, do: evict, pod: 20 }
lastImage: false
viaObject: false

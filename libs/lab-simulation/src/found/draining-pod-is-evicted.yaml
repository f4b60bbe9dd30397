# Drained pods wait for the replacement of an evicted one, which Kubernetes would remove first.
seed: 740807
site: { strategy: blueGreen, stableIngress: alb, hook: none, roleSelectors: true, unnamed: {} }
rollout:
  { spec: { minReadySeconds: 1, strategy: { blueGreen: { scaleDownDelayRevisionLimit: 0 } } } }
world: { targetLag: 1006, readinessGates: true }
workers: 3
faults: { latency: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 877, do: deploy, version: v2 }
  - { after: 7627, do: promoteFull }
  - { after: 11727, do: evict, pod: 11 }
lastImage: false
viaObject: false

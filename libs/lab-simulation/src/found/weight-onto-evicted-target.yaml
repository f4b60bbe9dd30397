# A lane is about to get its first weight while an evicted pod is still a healthy target.
seed: 9527540
site: { strategy: routed, hook: none, routers: [gateway-alb], pingPong: true }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 50 }] } } } }
world: { ruleLag: 0, targetLag: 2523, healthCheck: 5820, podStart: 200 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 8329, do: evict, pod: 14 }
lastImage: false
viaObject: false

# A dead canary gives its weight back, and its preview address has nowhere else to go.
seed: 501610
site: { strategy: routed, canaryIngress: nginx, routers: [alb] }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 10 }, { setWeight: 90 }] } } } }
world: { ruleLag: 251764 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 575268, do: breakPods, version: v2 }
lastImage: false
viaObject: true

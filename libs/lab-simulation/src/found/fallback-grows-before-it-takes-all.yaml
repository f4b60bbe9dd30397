# A canary that becomes the fallback gets its pods before it gets all the traffic.
seed: 1309
site: { strategy: routed, routers: [nginx] }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 33 }, { pause: {} }] } } } }
world: { podStart: 3677 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 81434, do: breakPods, version: v1 }
lastImage: false

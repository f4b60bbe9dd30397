# A canary that becomes the fallback has only the pods for its share.
seed: 1721802
site: { strategy: routed, routers: [traefik] }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 75 }, { pause: {} }] } } } }
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 413466, pounces: true, do: breakPods, version: v1 }
lastImage: false
viaObject: false

# A revision that a removal withdrew is released when the manifest is applied again.
seed: 36
site: { strategy: routed, routers: [alb] }
rollout: { spec: { strategy: { canary: { steps: [{ setCanaryScale: { weight: 50 } }] } } } }
world: { podStart: 11156 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 30061, do: abort }
  - { after: 34359, do: remove }
  - { after: 34249, do: edit, patch: { spec: { paused: true } } }
lastImage: false

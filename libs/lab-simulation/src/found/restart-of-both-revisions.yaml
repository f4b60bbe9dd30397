# A restart in mid-release replaces the pods of both revisions, one at a time.
seed: 1
site: { strategy: routed, routers: [alb] }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } } } }
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 30000, do: restart }
lastImage: false

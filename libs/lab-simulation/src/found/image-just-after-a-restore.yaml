# An image that was accepted just after a restore was lost when the object was adopted again.
seed: 1917070
site: { strategy: routed, routers: [istio-subsets] }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - { after: 620000, do: backup }
  - { after: 295184, do: abort }
  - { after: 779, do: restore }
  - { after: 42, do: deploy, version: v2 }
lastImage: false
viaObject: true

# A removal leaves both lanes on the stable revision, whichever of them Git gives the weight.
seed: 735537
site: { strategy: routed, routers: [istio], pingPong: true }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 48541, do: remove }
  - { after: 318979, do: resync }
lastImage: false
viaObject: false

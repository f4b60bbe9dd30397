# A pair's label stays until no proxy can be selecting by it.
seed: 2826
site: { strategy: routed, routers: [istio-subsets] }
rollout: {}
world: { weightPropagation: 7796 }
workers: 1
faults: { latency: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 26427, do: resync }
lastImage: false

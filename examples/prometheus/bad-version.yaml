about: A version that fails one request in five is aborted by its analysis.
manifests: [shop.yaml]
world: { images: { v2: { errorRate: 0.2 } } }
script:
  - deploy: v2
  - until: { traffic: { v2: 50 } }
  - until: { phase: Degraded, traffic: { v1: 100 }, pods: { v2: 0 } }

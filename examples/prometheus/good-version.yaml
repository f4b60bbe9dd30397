about: A sound version passes its analysis, and is promoted.
manifests: [shop.yaml]
script:
  - deploy: v2
  - until: { phase: Healthy, traffic: { v2: 100 }, pods: { v1: 0 } }

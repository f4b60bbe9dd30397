about: Commands. An abort outranks a promotion that is under way, and a retry starts again.
manifests: [manifests/blue-green.yaml]
script:
  - deploy: v2
  - until: {phase: Paused, selects: {shop-preview: v2}}
  - promote
  - abort
  - promote
  - until: {phase: Degraded, traffic: {v1: 100}, selects: {shop-active: v1}}
  - retry
  - until: {phase: Paused, traffic: {v1: 100}, selects: {shop-preview: v2}}

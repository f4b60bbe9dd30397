about: Ordering. An HTTPRoute that an ALB serves is accepted at once, and drained only when the rule shows it.
manifests: [manifests/gateway-alb.yaml]
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - world: {ruleLag: 10s}
  - abort
  - hold: {for: 9s, traffic: {v2: 25}, minPods: {v2: 1}}
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v2: 0}}

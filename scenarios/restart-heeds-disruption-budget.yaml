about: A budget that allows no eviction also holds up the restart of pods that would be drained.
manifests: [manifests/alb-services.yaml, manifests/no-eviction-budget.yaml]
script:
  - restart
  - until: { minPods: { v1: 5 } }
  - hold: { for: 20s, phase: Progressing, pods: { v1: 5 } }

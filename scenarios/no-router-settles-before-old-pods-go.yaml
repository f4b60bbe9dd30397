about: With maxUnavailable at 0, an old pod stays until a new one has been ready for the settle time.
manifests: [manifests/no-router.yaml]
rollout: { metadata: { annotations: { sluice/settle: 10s } } }
script:
  - deploy: v2
  - until: { minPods: { v2: 1 } }
  - hold: { for: 9s, pods: { v1: 4 } }
  - until: { phase: Paused, pods: { v1: 3 } }

about: A canary, an abort and a promotion, each with a sync while the stable revision is shrunken.
manifests: [manifests/gateway.yaml]
rollout:
  spec:
    strategy:
      canary:
        dynamicStableScale: true
        scaleDownDelaySeconds: null
        steps: [{setWeight: 75}, {pause: {}}]
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 75}, pods: {v1: 1}}
  - resync
  - hold: {for: 5s, traffic: {v2: 75}}
  - abort
  - resync
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v2: 0}}
  - deploy: v3
  - until: {phase: Paused, traffic: {v3: 75}}
  - promote
  - resync
  - until: {phase: Healthy, traffic: {v3: 100}, pods: {v1: 0}}
  - resync
  - hold: {for: 5s, traffic: {v3: 100}}

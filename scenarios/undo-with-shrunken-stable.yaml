about: The way back. An undo on nginx grows the stable revision before traffic returns to it.
manifests: [manifests/nginx.yaml]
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
  - world: {podStart: 4s}
  - undo
  - hold: {for: 3s, traffic: {v2: 75}}
  - until: {phase: Healthy, traffic: {v1: 100}, pods: {v1: 4, v2: 0}}

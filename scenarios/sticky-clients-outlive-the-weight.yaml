about: Ordering. An aborted canary keeps its pod for as long as a cookie can lead to it.
manifests: [manifests/alb-ping-pong.yaml]
rollout:
  spec:
    strategy:
      canary:
        trafficRouting:
          alb:
            stickinessConfig: {enabled: true, durationSeconds: 8}
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - abort
  - until: {traffic: {v1: 100}}
  - hold: {for: 7s, minPods: {v2: 1}}
  - until: {phase: Degraded, pods: {v2: 0}}

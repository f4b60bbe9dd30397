about: An ALB may renew its cookies for ever, so a lane keeps its pods until stickiness is off and it has drained.
manifests: [manifests/alb-ping-pong.yaml]
rollout:
  spec:
    strategy:
      canary:
        dynamicStableScale: true
        scaleDownDelaySeconds: null
        trafficRouting:
          alb:
            stickinessConfig: {enabled: true, durationSeconds: 2}
        steps: [{setWeight: 25}, {pause: {}}, {setWeight: 75}, {pause: {}}]
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - promote
  - until: {phase: Paused, traffic: {v2: 75}}
  - hold: {for: 10s, minPods: {v1: 3}}
  - promote
  - until: {phase: Healthy, traffic: {v2: 100}, pods: {v1: 0}}

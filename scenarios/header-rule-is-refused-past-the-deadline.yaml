about: A header rule is refused for longer than the progress deadline, and the abort that follows drops nothing.
manifests: [manifests/alb-ping-pong.yaml]
rollout:
  spec:
    progressDeadlineSeconds: 15
    progressDeadlineAbort: true
    strategy:
      canary:
        trafficRouting:
          managedRoutes: [{name: testers}]
        steps:
          - setWeight: 25
          - pause: {}
          - setHeaderRoute:
              name: testers
              match: [{headerName: X-Canary, headerValue: {exact: 'yes'}}]
          - pause: {}
          - setWeight: 50
          - pause: {}
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - world: {ruleQuota: 2}
  - promote
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v2: 0}, within: 60s}

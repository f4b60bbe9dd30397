about: AWS throttles the creation of a header rule for 5 s after the lag, and plain requests never notice.
manifests: [manifests/alb-ping-pong.yaml]
rollout:
  spec:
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
  - world: {throttledCalls: [CreateRule]}
  - promote
  - hold: {for: 8s, traffic: {v2: 25}}
  - world: {throttledCalls: []}
  - until: {phase: Paused, header: {X-Canary: v2}, traffic: {v2: 25}}
  - promote
  - until: {phase: Paused, header: {X-Canary: v2}, traffic: {v2: 50}}
  - abort
  - until: {phase: Degraded, header: {X-Canary: v1}, traffic: {v1: 100}, pods: {v2: 0}}

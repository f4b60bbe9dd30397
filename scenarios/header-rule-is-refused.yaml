about: The load balancer has no room for a header rule. The step waits, and an abort still works.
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
  - world: {ruleQuota: 2}
  - promote
  - hold: {for: 10s, traffic: {v2: 25}}
  - abort
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v2: 0}, within: 40s}

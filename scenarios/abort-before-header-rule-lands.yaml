about: An abort comes while a header rule is on its way to the load balancer.
manifests: [manifests/alb-services.yaml]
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
  - promote
  - hold: {for: 1s, traffic: {v2: 25}}
  - abort
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v2: 0}}

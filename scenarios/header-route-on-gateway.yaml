about: A header route on a Gateway lasts from its step to the promotion.
manifests: [manifests/gateway.yaml]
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
  - until: {phase: Paused, header: {X-Canary: v2}, traffic: {v2: 25}}
  - hold: {for: 5s, header: {X-Canary: v2}, traffic: {v2: 25}}
  - promoteFull
  - until: {phase: Healthy, traffic: {v2: 100}, pods: {v1: 0}}

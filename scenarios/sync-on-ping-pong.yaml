about: Git's weights name the pong Service, which has no pods after a release. A sync leaves the requests with ping.
manifests: [manifests/gateway.yaml]
rollout:
  spec:
    strategy:
      canary:
        stableService: null
        canaryService: null
        pingPong: {pongService: shop-stable, pingService: shop-canary}
        steps: [{setWeight: 50}]
script:
  - deploy: v2
  - until: {phase: Healthy, traffic: {v2: 100}, pods: {v1: 0}}
  - resync
  - hold: {for: 5s, traffic: {v2: 100}}

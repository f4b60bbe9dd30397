about: Other writers. A header route that a GitOps sync removes is put back, and ends with an abort.
manifests: [manifests/istio.yaml]
rollout:
  spec:
    strategy:
      canary:
        trafficRouting:
          managedRoutes: [{name: testers}]
        steps:
          - setCanaryScale: {replicas: 1}
          - setHeaderRoute:
              name: testers
              match: [{headerName: X-Canary, headerValue: {exact: 'yes'}}]
          - pause: {}
world: {admissionWebhook: false}
script:
  - deploy: v2
  - until: {phase: Paused, header: {X-Canary: v2}, traffic: {v1: 100}}
  - resync
  - hold: {for: 2s, minPods: {v2: 1}}
  - until: {header: {X-Canary: v2}}
  - abort
  - until: {phase: Degraded, header: {X-Canary: v1}, pods: {v2: 0}}

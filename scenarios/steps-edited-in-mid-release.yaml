about: Other writers. New steps begin from the first, and a lower weight frees pods only once it is in force.
manifests: [manifests/alb-istio.yaml]
rollout:
  spec:
    strategy:
      canary:
        steps: [{setWeight: 75}, {pause: {}}]
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 75}}
  - patch: {spec: {strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}]}}}}
  - hold: {for: 3s, minPods: {v2: 3}}
  - until: {phase: Paused, traffic: {v2: 25}, pods: {v2: 1}}

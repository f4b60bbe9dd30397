about: Analysis. A release with no pause still waits for its background analysis to measure something.
manifests: [manifests/nginx.yaml, manifests/soak-analysis.yaml]
rollout:
  spec:
    strategy:
      canary:
        analysis: {templates: [{templateName: soak}]}
        steps: [{setWeight: 25}]
script:
  - deploy: v2
  - until: {traffic: {v2: 25}}
  - hold: {for: 14s, traffic: {v2: 25}}
  - until: {phase: Healthy, traffic: {v2: 100}}

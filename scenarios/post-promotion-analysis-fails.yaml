about: Analysis. A check that fails after the switch points the active Service back, make before break.
manifests: [manifests/blue-green.yaml, manifests/failing-analysis.yaml]
rollout:
  spec:
    strategy:
      blueGreen:
        autoPromotionEnabled: true
        abortScaleDownDelaySeconds: 1
        postPromotionAnalysis: {templates: [{templateName: smoke}]}
script:
  - deploy: v2
  - until: {selects: {shop-active: v2}}
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v2: 0}}

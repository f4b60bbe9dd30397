about: Every new pod fails during the post-promotion analysis, and the active Service goes back to the old ones.
manifests: [manifests/blue-green.yaml, manifests/long-analysis.yaml]
rollout:
  spec:
    strategy:
      blueGreen:
        autoPromotionEnabled: true
        postPromotionAnalysis: { templates: [{ templateName: long-soak }] }
script:
  - deploy: v2
  - until: { traffic: { v2: 100 }, selects: { shop-active: v2 } }
  - breakPods: v2
  - until: { traffic: { v1: 100 }, within: 30s }

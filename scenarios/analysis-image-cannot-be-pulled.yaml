about: The image of an analysis's Job cannot be pulled, so the release pauses for a person to decide.
manifests: [manifests/istio.yaml, manifests/soak-analysis.yaml]
rollout:
  spec:
    strategy:
      canary:
        steps:
          - setWeight: 25
          - analysis: { templates: [{ templateName: soak }] }
world:
  images: { '1': { unpullable: true } }
script:
  - deploy: v2
  - until: { phase: Paused, traffic: { v1: 75, v2: 25 } }
  - promote
  - until: { phase: Healthy, traffic: { v2: 100 } }

about: The run is aborted at its gate. Staging goes back, and production never sees the images.
train: train.yaml
manifests: [api.yaml, web.yaml, analysis.yaml]
rollout:
  metadata: { annotations: { sluice/settle: 2s } }
  spec: { strategy: { canary: { scaleDownDelaySeconds: 2, abortScaleDownDelaySeconds: 2 } } }
world: { rate: 10 }
script:
  - run: [registry.example/api:v2, registry.example/web:v2]
  - until: { held: production-api }
  - abort
  - until:
      run: Aborted
      rolledBack: [staging-web, staging-api]
      in:
        '*': { traffic: { v1: 100 }, pods: { v2: 0 } }
        production-api: { neverStarted: [v2] }
        production-web: { neverStarted: [v2] }

about: The train takes both images through staging, waits for its sign-off, and promotes everywhere.
train: train.yaml
manifests: [api.yaml, web.yaml, analysis.yaml]
rollout:
  metadata: { annotations: { sluice/settle: 2s } }
  spec: { strategy: { canary: { scaleDownDelaySeconds: 2, abortScaleDownDelaySeconds: 2 } } }
world: { rate: 10 }
script:
  - run: [registry.example/api:v2, registry.example/web:v2]
  - until: { held: production-api }
  # Longer than the soak, so that only the approval is missing.
  - hold:
      for: 15s
      in:
        staging-api: { traffic: { v2: 100 } }
        staging-web: { traffic: { v2: 100 } }
        production-api: { neverStarted: [v2] }
        production-web: { neverStarted: [v2] }
  - approve: production-api
  - until:
      run: Promoted
      promoted: [staging-api, staging-web, production-api, production-web]
      in: { '*': { phase: Healthy, traffic: { v2: 100 }, pods: { v1: 0, v2: 4 } } }

about: A metric fails in one cluster in the last stage, and all that was promoted goes back, last first.
train: train.yaml
manifests: [api.yaml, web.yaml, analysis.yaml]
rollout:
  metadata: { annotations: { sluice/settle: 2s } }
  spec: { strategy: { canary: { scaleDownDelaySeconds: 2, abortScaleDownDelaySeconds: 2 } } }
world: { rate: 10 }
script:
  - in: eu:shop/web
    do: { metrics: { error-rate: fail } }
  - run: [registry.example/api:v2, registry.example/web:v2]
  - until: { held: production-api }
  - approve: production-api
  - until: { run: Stopping }
  - until:
      run: Failed
      promoted: [staging-api, staging-web, production-api]
      rolledBack: [production-web, production-api, staging-web, staging-api]
      in: { '*': { traffic: { v1: 100 }, pods: { v1: 4, v2: 0 } } }

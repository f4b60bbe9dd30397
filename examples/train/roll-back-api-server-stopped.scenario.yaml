about: One API server stops for a minute in mid-rollback. Staging keeps the new images until production has gone back.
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
  - until: { in: { 'eu:shop/api': { minPods: { v1: 1 } } } }
  - apiServer: { eu: down }
  - hold:
      for: 60s
      run: Stopping
      in:
        staging-api: { traffic: { v2: 100 } }
        staging-web: { traffic: { v2: 100 } }
  - apiServer: { eu: up }
  - until:
      run: Failed
      promoted: [staging-api, staging-web, production-api]
      rolledBack: [production-web, production-api, staging-web, staging-api]
      in: { '*': { traffic: { v1: 100 }, pods: { v1: 4, v2: 0 } } }

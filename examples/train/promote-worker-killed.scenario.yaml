about: The train promotes everywhere, although a worker is killed in one stage and the server in another.
train: train.yaml
manifests: [api.yaml, web.yaml, analysis.yaml]
rollout:
  metadata: { annotations: { sluice/settle: 2s } }
  spec: { strategy: { canary: { scaleDownDelaySeconds: 2, abortScaleDownDelaySeconds: 2 } } }
world: { rate: 10 }
script:
  - run: [registry.example/api:v2, registry.example/web:v2]
  - until: { in: { staging-api: { traffic: { v2: 25 } } } }
  - killWorker
  - until: { held: production-api }
  - approve: production-api
  - until: { in: { production-api: { minPods: { v2: 1 } } } }
  - crash
  - until: { in: { production-web: { traffic: { v2: 25 } } } }
  - killWorker
  - until:
      run: Promoted
      promoted: [staging-api, staging-web, production-api, production-web]
      in: { '*': { phase: Healthy, traffic: { v2: 100 }, pods: { v1: 0, v2: 4 } } }

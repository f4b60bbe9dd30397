about: One API server stops for a minute in mid-release. The other cluster finishes the stage, and the next one waits.
train: train.yaml
manifests: [api.yaml, web.yaml, analysis.yaml]
rollout:
  metadata: { annotations: { sluice/settle: 2s } }
  spec: { strategy: { canary: { scaleDownDelaySeconds: 2, abortScaleDownDelaySeconds: 2 } } }
world: { rate: 10 }
script:
  - run: [registry.example/api:v2, registry.example/web:v2]
  - until: { held: production-api }
  - approve: production-api
  - until: { in: { 'eu:shop/api': { traffic: { v2: 25 } } } }
  - apiServer: { eu: down }
  - hold:
      for: 60s
      run: Running
      in: { production-web: { neverStarted: [v2] } }
  - until: { within: 1s, in: { shop/api: { phase: Healthy, traffic: { v2: 100 } } } }
  - apiServer: { eu: up }
  - until:
      run: Promoted
      promoted: [staging-api, staging-web, production-api, production-web]
      in: { '*': { phase: Healthy, traffic: { v2: 100 }, pods: { v1: 0, v2: 4 } } }

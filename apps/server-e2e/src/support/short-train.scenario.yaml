about: The rollback of examples/train, cut down to a minute of real time.
train: short-train.yaml
manifests:
  - ../../../../examples/train/api.yaml
  - ../../../../examples/train/web.yaml
  - ../../../../examples/train/analysis.yaml
rollout:
  metadata: { annotations: { sluice/settle: 2s } }
  spec:
    replicas: 2
    strategy: { canary: { scaleDownDelaySeconds: 2, abortScaleDownDelaySeconds: 2 } }
world: { rate: 20, podStart: 300ms, ruleLag: 1s }
metrics: { error-rate: fail }
script:
  # Only the front end keeps its analysis.
  - in: staging
    do: &atOnce { patch: { spec: { strategy: { canary: { steps: [] } } } } }
  - in: back-end
    do: *atOnce
  - run: [registry.example/api:v2, registry.example/web:v2]
  - until: { held: back-end }
  - approve: back-end
  - until:
      run: Failed
      promoted: [staging, back-end]
      rolledBack: [front-end, back-end, staging]
      in: { '*': { traffic: { v1: 100 } } }

about: The stable image can start no pod and has a quarter of what it needs, so the canary carries on until the fix is out.
manifests: [manifests/istio.yaml]
slow: true
rollout:
  spec:
    strategy:
      canary:
        dynamicStableScale: true
        scaleDownDelaySeconds: null
        steps: [{ setWeight: 75 }, { pause: {} }]
script:
  - deploy: v2
  - until: { phase: Paused, traffic: { v2: 75 }, pods: { v1: 1 } }
  - world: { images: { v1: { neverReady: true } } }
  - deploy: v3
  - until: { traffic: { v2: 25, v3: 75 }, pods: { v1: 0 }, within: 10m }

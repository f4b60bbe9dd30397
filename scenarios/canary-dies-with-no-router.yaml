about: With no router, the canary has every pod when they all fail, and the stable revision grows back.
manifests: [manifests/no-router.yaml]
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 100 }, { pause: {} }] } } } }
script:
  - deploy: v2
  - until: { phase: Paused, pods: { v1: 0, v2: 4 } }
  - breakPods: v2
  - until: { minPods: { v1: 4 }, traffic: { v1: 100 }, within: 30s }

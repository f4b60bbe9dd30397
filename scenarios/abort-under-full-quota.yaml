about: The aborted canary holds the quota that the stable revision needs, and gives it up a pod at a time.
manifests: [manifests/istio.yaml, manifests/four-pods-quota.yaml]
slow: true
rollout: { spec: { replicas: 2, strategy: { canary: { steps: [{ setWeight: 75 }, { pause: {} }] } } } }
script:
  - deploy: v2
  - until: { phase: Paused, traffic: { v2: 75 } }
  - scale: 4
  - abort
  - until: { traffic: { v1: 100 }, pods: { v1: 4, v2: 0 }, within: 10m }

about: Lifting a manual pause at a pause step does not approve that step.
manifests: [manifests/nginx.yaml]
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 25 }, { pause: {} }] } } } }
script:
  - deploy: v2
  - until: { phase: Paused, traffic: { v2: 25 } }
  - pause
  - resume
  - hold: { for: 10s, traffic: { v2: 25 } }
  - promote
  - until: { phase: Healthy, traffic: { v2: 100 } }
  - pause
  - deploy: v3
  - hold: { for: 10s, traffic: { v2: 100 } }
  - resume
  - until: { phase: Paused, traffic: { v3: 25 } }

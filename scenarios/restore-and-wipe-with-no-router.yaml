about: A canary with no router loses its database at 25%, at 75%, in a drain and after an abort, and nothing changes.
manifests: [manifests/no-router.yaml]
rollout: {spec: {strategy: {canary: {steps: [{setWeight: 25}, {pause: {}}, {setWeight: 75}, {pause: {}}]}}}}
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - database: restore
  - hold: {for: 13s, traffic: {v2: 25}}
  - database: wipe
  - hold: {for: 13s, traffic: {v2: 25}}
  - until: {phase: Paused}
  - promote
  - until: {phase: Paused, traffic: {v2: 75}}
  - database: restore
  - hold: {for: 13s, traffic: {v2: 75}}
  - database: wipe
  - hold: {for: 13s, traffic: {v2: 75}}
  - deploy: v3
  - until: {minPods: {v3: 1}}
  - database: restore
  - until: {phase: Paused, traffic: {v1: 75, v3: 25}, pods: {v2: 0}}
  - deploy: v4
  - until: {minPods: {v4: 1}}
  - database: wipe
  - until: {phase: Paused, traffic: {v1: 75, v4: 25}, pods: {v3: 0}}
  - abort
  - until: {phase: Degraded, traffic: {v1: 100}}
  - database: restore
  - hold: {for: 13s, traffic: {v1: 100}}
  - database: wipe
  - hold: {for: 13s, traffic: {v1: 100}}
  - until: {phase: Degraded, pods: {v1: 4, v4: 0}}

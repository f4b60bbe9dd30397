about: A blue-green rollout loses its database in a preview, in its switch and after an abort, and nothing changes.
manifests: [manifests/blue-green.yaml]
script:
  - deploy: v2
  - until: {phase: Paused, selects: {shop-preview: v2}}
  - database: restore
  - hold: {for: 13s, traffic: {v1: 100}}
  - database: wipe
  - hold: {for: 13s, traffic: {v1: 100}}
  - abort
  - until: {phase: Degraded, selects: {shop-preview: v1}}
  - database: restore
  - hold: {for: 13s, traffic: {v1: 100}, selects: {shop-preview: v1}}
  - database: wipe
  - hold: {for: 13s, traffic: {v1: 100}, selects: {shop-preview: v1}}
  - deploy: v3
  - until: {phase: Paused, selects: {shop-preview: v3}}
  - promote
  - until: {selects: {shop-active: v3}}
  - database: restore
  - until: {phase: Healthy, traffic: {v3: 100}, pods: {v1: 0}}
  - deploy: v4
  - until: {phase: Paused, selects: {shop-preview: v4}}
  - promote
  - until: {selects: {shop-active: v4}}
  - database: wipe
  - until: {phase: Healthy, traffic: {v4: 100}, pods: {v3: 0}}

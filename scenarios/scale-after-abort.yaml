about: Autoscaling. More replicas go to the stable revision, and do not revive an aborted one.
manifests: [manifests/gateway.yaml]
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - abort
  - scale: 6
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v1: 6, v2: 0}}
  - scale: 8
  - hold: {for: 3s, pods: {v2: 0}}

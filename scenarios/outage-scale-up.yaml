about: An autoscaler asks for more pods while Postgres is away, and gets them.
manifests: [manifests/alb-ping-pong.yaml]
script:
  - database: down
  - scale: 12
  - until: {minPods: {v1: 12}, within: 30s}
  - database: up
  - until: {phase: Healthy, pods: {v1: 12}}

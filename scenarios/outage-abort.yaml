about: A canary is aborted through its object while Postgres is away, by a server that started meanwhile.
manifests: [manifests/alb-ping-pong.yaml]
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - database: down
  - crash
  - abort
  - until: {traffic: {v1: 100}, within: 45s}
  - database: up
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v1: 4, v2: 0}}

about: A canary with weight loses its pods, which on Traefik fails every request. The stable revision takes them all at once, with the database or without.
manifests: [manifests/traefik.yaml]
world: {weightPropagation: 1500ms, targetPropagation: 0s}
rollout:
  spec:
    strategy:
      canary:
        dynamicStableScale: true
        scaleDownDelaySeconds: null
        steps:
          - setWeight: 75
          - pause: {}
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 75}}
  - hold: {for: 8s, minPods: {v1: 4}}
  - world: {podStart: 30s}
  - scale: 6
  - breakPods: v2
  - until: {traffic: {v1: 100}, within: 5s}
  - world: {podStart: 1s}
  - deploy: v3
  - until: {phase: Paused, traffic: {v3: 75}}
  - database: down
  - breakPods: v3
  - until: {traffic: {v1: 100}, within: 20s}
  - database: up

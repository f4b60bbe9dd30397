about: Restarts. Both revisions get new pods under live weights, and neither is ever a pod short.
manifests: [manifests/istio.yaml]
rollout: {spec: {replicas: 2}}
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - restart
  - hold: {for: 8s, minPods: {v1: 2, v2: 1}}
  - until: {replaced: v1}
  - until: {replaced: v2, phase: Paused, traffic: {v2: 25}}

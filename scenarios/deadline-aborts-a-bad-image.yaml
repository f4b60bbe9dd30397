about: Stuck releases. An image that is never ready gets no traffic, and its deadline starts the way back.
manifests: [manifests/nginx.yaml]
world: {images: {v2: {neverReady: true}}}
rollout: {spec: {progressDeadlineSeconds: 8, progressDeadlineAbort: true}}
script:
  - deploy: v2
  - hold: {for: 6s, phase: Progressing, written: 0}
  - until: {phase: Degraded, traffic: {v1: 100}, pods: {v2: 0}}

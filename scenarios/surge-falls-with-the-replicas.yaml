about: With no router, fewer replicas in mid-update also mean fewer pods that are still starting.
manifests: [manifests/no-router.yaml]
rollout:
  spec: {replicas: 4, strategy: {canary: {maxSurge: 2, maxUnavailable: 0, steps: []}}}
world: {images: {v2: {neverReady: true}}}
script:
  - deploy: v2
  - until: {pods: {v1: 4, v2: 2}}
  - scale: 8
  - until: {pods: {v1: 4, v2: 6}, within: 20s}
  - scale: 4
  - until: {pods: {v1: 4, v2: 2}, within: 20s}

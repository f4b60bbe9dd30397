# Pods that serve behind one Service, and wait for ever on another's gate, are the first that a lower count removes.
seed: 9015297
site: { strategy: blueGreen, stableIngress: alb, canaryIngress: alb, hook: no-sleep, unnamed: {} }
rollout: {}
world: { targetPropagation: 7434, targetLag: 15458, healthCheck: 2524, readinessGates: true }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 103746, do: deploy, version: v1 }
  - { after: 3887, do: deploy, version: v2 }
lastImage: false
viaObject: false

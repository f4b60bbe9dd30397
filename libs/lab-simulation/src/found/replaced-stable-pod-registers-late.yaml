# The only stable pod is replaced just before a switch, and is registered after it has been scaled away.
seed: 10501708
site: { strategy: blueGreen, stableIngress: alb, canaryIngress: nginx, hook: no-sleep }
rollout: { spec: { replicas: 1, strategy: { blueGreen: { scaleDownDelayRevisionLimit: 0 } } } }
world: { targetLag: 17125, weightPropagation: 10613 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 35059, do: evict, pod: 8 }
lastImage: false
viaObject: false

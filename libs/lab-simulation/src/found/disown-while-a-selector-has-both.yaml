# A selector that has two revisions at a disowning is left on the one with more pods.
seed: 730456
site: { strategy: routed, stableIngress: nginx, routers: [alb] }
rollout: { spec: { replicas: 1 } }
world:
  {
    ruleLag: 377,
    podStart: 64398,
    listenerSkew: 4812,
    weightPropagation: 241,
    targetPropagation: 485,
  }
workers: 1
faults: { latency: 0.1, throttle: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 92795, do: scale, replicas: 2 }
  - { after: 5203, do: world, change: { awsThrottled: true } }
  - { after: 271486, do: abort }
  - { after: 99784, do: disown }
lastImage: false
viaObject: true

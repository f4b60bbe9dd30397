# Of two former revisions in a selector, the one that stays has pods for all its requests.
seed: 412899
site: { strategy: basic, stableIngress: alb }
rollout: { spec: { replicas: 1 } }
world: {}
workers: 3
faults: { latency: 0.3, lostReply: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 45589, do: scale, replicas: 5 }
  - { after: 7960, do: world, change: { awsThrottled: true } }
lastImage: true
viaObject: false

# With no router, pods that can never be Ready leave room for those that can.
seed: 12405
site: { strategy: basic, canaryIngress: alb }
rollout: { spec: { strategy: { canary: { steps: [{ pause: {} }] } } } }
world: { healthCheck: 10410, readinessGates: true }
workers: 1
faults: { kill: 0.03, latency: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 64511, do: promote }
  - { after: 20126, do: scale, replicas: 7 }
  - { after: 8180, do: remove }
lastImage: false

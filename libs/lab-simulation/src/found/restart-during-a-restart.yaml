# A replacement that a second restart dooms has not settled either, so it covers for no one yet.
seed: 52383
site: { strategy: routed, canaryIngress: alb, routers: [istio] }
rollout: { spec: { replicas: 1, strategy: { canary: { steps: [{ pause: { duration: 12 } }] } } } }
world: { podStart: 14213, healthCheck: 10039 }
workers: 1
faults: { stall: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 8443, do: promote }
  - { after: 533778, pounces: true, do: restart }
  - { after: 533778, pounces: true, do: restart }
lastImage: false

# A replacement whose gate can never pass is replaced before the pods that it was to cover for.
seed: 432487
site: { strategy: routed, canaryIngress: alb, unnamed: {}, routers: [alb], pingPong: true }
rollout: { spec: { strategy: { canary: { steps: [{ pause: { duration: 18 } }] } } } }
world: { podStart: 29726, readinessGates: true }
workers: 3
faults: { stall: 0.03, lateWrite: 0.3, badWatch: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 346983, pounces: true, do: restart }
  - { after: 693982, pounces: true, do: undo }
lastImage: false
viaObject: false

# Sluice's own edit of an object is no request, even if another's edit is read along with it.
seed: 501
site: { strategy: routed, canaryIngress: alb, routers: [alb], pingPong: true }
rollout: { spec: { strategy: { canary: { steps: [{ pause: { duration: 12 } }] } } } }
world: {}
workers: 1
faults: { stall: 0.3, lostReply: 0.03, databaseError: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 22868, do: scale, replicas: 8 }
  - { after: 137193, pounces: true, do: deploy, version: v3 }
  - { after: 36233, do: edit, patch: { spec: { paused: true } } }
  - { after: 137193, pounces: true, do: deploy, version: v4 }
  - { after: 10886, do: crash }
lastImage: false
viaObject: true

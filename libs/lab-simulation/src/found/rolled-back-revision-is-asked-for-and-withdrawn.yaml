# Withdrawing that request must not end the rollback's way round by the spare lane.
seed: 1713894
site: { strategy: routed, routers: [alb] }
rollout: {}
world: {}
workers: 1
faults: { databaseError: 0.03 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 99812, do: rollback },
    { after: 17841, do: deploy, version: v2 },
    { after: 31716, do: rollback },
  ]
lastImage: false
viaObject: false

# Pods whose readiness gates can never pass cover for no other, so each is replaced at once.
seed: 1520786
site: { strategy: routed, unnamed: {}, routers: [alb], pingPong: true }
rollout: { spec: { replicas: 2 } }
world: { podStart: 6044, healthCheck: 6835, readinessGates: true }
workers: 1
faults: { kill: 0.3, databaseError: 0.03, badWatch: 0.3 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 35586, do: deploy, version: v3 },
    { after: 24756, do: database, up: false },
    { after: 191, do: crash },
    { after: 6813, do: crash },
    { after: 17768, do: scale, replicas: 7 },
    { after: 7547, do: database, up: true },
    { after: 31959, do: abort },
  ]
lastImage: false
viaObject: false

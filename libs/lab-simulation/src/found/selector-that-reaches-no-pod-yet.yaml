# The Deployment's pods lack the canary's role label, so pinning its Service strands none of them.
seed: 201
site: { strategy: routed, workloadRef: onsuccess, roleSelectors: true, routers: [alb] }
rollout: {}
world: { podStart: 44556 }
workers: 1
faults: {}
script: []
lastImage: false

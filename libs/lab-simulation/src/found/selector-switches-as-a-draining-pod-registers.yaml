# A draining pod's registration is waited for, even once a switch of the selector has dropped it.
seed: 749969
site: { strategy: routed, stableIngress: alb, hook: none, routers: [istio], pingPong: true }
rollout:
  {
    spec:
      {
        replicas: 7,
        strategy:
          {
            canary:
              { steps: [{ pause: {} }, { setWeight: 25 }, { setWeight: 33 }, { setWeight: 50 }] },
          },
      },
  }
world: { podStart: 52061, targetLag: 3228, readinessGates: true }
workers: 2
faults: { kill: 0.3, throttle: 0.3, databaseError: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 80756, do: promote }
  - { after: 17450, do: restart }
  - { after: 59417, do: retry }
  - { after: 60170, do: promote }
  - { after: 60222, do: world, change: { ruleLag: 893 } }
  - { after: 109779, do: resume }
lastImage: true
viaObject: false

# A pod whose eviction has been sent may go at any time, so no traffic is moved on the strength of it.
seed: 72286
site: { strategy: routed, stableIngress: alb, canaryIngress: alb, routers: [gateway-alb] }
rollout:
  {
    spec:
      {
        replicas: 5,
        strategy:
          {
            canary:
              {
                steps: [{ setWeight: 90 }, { pause: { duration: 3 } }, { pause: {} }],
                dynamicStableScale: true,
              },
          },
      },
  }
world: { podStart: 24728, healthCheck: 8274, targetPropagation: 13 }
workers: 1
faults: { lostReply: 0.03, lateWrite: 0.3, databaseError: 0.03, badWatch: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 96215, do: restart }
  - { after: 9657, do: promote }
  - { after: 36433, do: abort }
lastImage: false
viaObject: false

# A removal between two wirings still leaves the replicas that were asked for.
seed: 7841
site: { strategy: routed, stableIngress: alb, routers: [alb], pingPong: true }
rollout: { spec: { strategy: { canary: { steps: [{ pause: {} }] } } } }
world: {}
workers: 1
faults: { kill: 0.3, refusal: 0.1, throttle: 0.1, databaseError: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 22076, do: evict, pod: 6 }
  - {
      after: 24500,
      do: edit,
      patch:
        {
          spec:
            {
              strategy:
                {
                  canary:
                    {
                      trafficRouting:
                        { alb: { stickinessConfig: { enabled: true, durationSeconds: 14 } } },
                    },
                },
            },
        },
    }
  - { after: 17797, do: scale, replicas: 1 }
  - { after: 5984, do: remove }
lastImage: false

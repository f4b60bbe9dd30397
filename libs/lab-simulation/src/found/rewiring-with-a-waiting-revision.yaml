# A lane that is kept for a waiting revision must not keep new wiring from its rest.
seed: 182
site: { strategy: routed, routers: [alb] }
rollout: {}
world: { podStart: 34560 }
workers: 1
faults: { stall: 0.03, throttle: 0.03, databaseError: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - {
      after: 35952,
      do: edit,
      patch:
        {
          spec:
            {
              strategy:
                {
                  canary:
                    {
                      steps:
                        [{ setCanaryScale: { weight: 50 } }, { setWeight: 50 }, { setWeight: 50 }],
                    },
                },
            },
        },
    }
  - {
      after: 329598,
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
                        { alb: { stickinessConfig: { enabled: true, durationSeconds: 10 } } },
                    },
                },
            },
        },
    }
lastImage: false

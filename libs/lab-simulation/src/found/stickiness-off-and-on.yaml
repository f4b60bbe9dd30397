# Cookies from before stickiness was turned off are not honoured when it is turned on again.
seed: 10078
site: { strategy: routed, routers: [alb], pingPong: true, stickySeconds: 8 }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - {
      after: 71871,
      pounces: true,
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
                        { alb: { stickinessConfig: { enabled: false, durationSeconds: 15 } } },
                    },
                },
            },
        },
    }
  - { after: 71871, pounces: true, do: deploy, version: v3 }
  - {
      after: 81840,
      pounces: true,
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
                        { alb: { stickinessConfig: { enabled: true, durationSeconds: 30 } } },
                    },
                },
            },
        },
    }
lastImage: false

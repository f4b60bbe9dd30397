# One revision's eviction has yet to land when the other's is sent, and neither pod is capacity.
{
  seed: 46977,
  site: { strategy: routed, routers: [alb] },
  rollout:
    {
      spec:
        {
          replicas: 7,
          strategy:
            {
              canary:
                {
                  steps:
                    [
                      { setWeight: 100 },
                      { pause: { duration: 5 } },
                      { setWeight: 10 },
                      { pause: {} },
                    ],
                },
            },
        },
    },
  world: { healthCheck: 476 },
  workers: 1,
  faults: { stall: 0.03, latency: 0.03, lateWrite: 0.1, badWatch: 0.3 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      {
        after: 24953,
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
                          { alb: { stickinessConfig: { enabled: false, durationSeconds: 26 } } },
                      },
                  },
              },
          },
      },
      { after: 80880, pounces: true, do: database, up: true },
      { after: 9604, do: restart },
      { after: 80880, pounces: true, do: crash },
      { after: 80880, pounces: true, do: freeze },
      { after: 80880, pounces: true, do: promoteFull },
      { after: 17341, do: scale, replicas: 5 },
      { after: 22897, do: abort },
    ],
  lastImage: false,
  viaObject: false,
}

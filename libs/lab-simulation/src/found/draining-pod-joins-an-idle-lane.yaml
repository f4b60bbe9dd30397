# A draining pod does not join a lane that is idle now and takes traffic a moment later.
{
  seed: 51394,
  site:
    {
      strategy: routed,
      stableIngress: alb,
      hook: no-sleep,
      unnamed: {},
      routers: [gateway],
      pingPong: true,
    },
  rollout:
    {
      spec:
        {
          strategy:
            {
              canary:
                {
                  steps:
                    [
                      {
                        setHeaderRoute:
                          {
                            name: by-header,
                            match: [{ headerName: x-canary, headerValue: { exact: yes } }],
                          },
                      },
                    ],
                },
            },
        },
    },
  world: { podStart: 106, targetLag: 6507, targetPropagation: 2036, readinessGates: true },
  workers: 1,
  faults: { stall: 0.1, refusal: 0.3, databaseError: 0.03, badWatch: 0.1 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 284046, do: deploy, version: v3 },
      { after: 55473, do: promoteFull },
      { after: 242115, pounces: true, do: pause },
    ],
  lastImage: false,
  viaObject: false,
}

# A selector makes room for a third revision, though the second's only pod can never be Ready.
seed: 1716797
site: { strategy: routed, canaryIngress: nginx, routers: [alb], pingPong: true }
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
                    { pause: {} },
                  ],
                canaryMetadata: {},
              },
          },
      },
  }
world: { ruleLag: 193, podStart: 14275, healthCheck: 25766, readinessGates: true }
workers: 1
faults: { latency: 0.3 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 286712, do: breakPods, version: v2 },
    { after: 2, do: deploy, version: v3 },
  ]
lastImage: false
viaObject: false

# A stable that dies with one of two routes written does not block its fix.
seed: 6572
site:
  {
    strategy: routed,
    canaryIngress: alb,
    instanceTargets: true,
    routers: [alb, istio],
    stickySeconds: 28,
  }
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
                    { pause: { duration: 13 } },
                    {
                      setHeaderRoute:
                        {
                          name: by-header,
                          match: [{ headerName: x-canary, headerValue: { exact: yes } }],
                        },
                    },
                    { setWeight: 1 },
                  ],
                dynamicStableScale: true,
              },
          },
      },
  }
world: { ruleLag: 113, podStart: 16043 }
workers: 3
faults: { refusal: 0.03, lostReply: 0.1, throttle: 0.1, skew: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 68239, do: undo }
  - { after: 18686, do: breakPods, version: v1 }
lastImage: false

# Weight waits for pods that have failed to be out of a lane.
seed: 15270
site: { strategy: routed, routers: [alb] }
rollout:
  {
    spec:
      {
        minReadySeconds: 1,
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
                    { pause: { duration: 8 } },
                  ],
                scaleDownDelaySeconds: 1,
              },
          },
      },
  }
world: { ruleLag: 178, listenerSkew: 1684, targetLag: 23, targetPropagation: 1772 }
workers: 3
faults: { databaseError: 0.03, badWatch: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 22719, do: deploy, version: v3 }
  - { after: 13053, do: breakPods, version: v2 }
lastImage: false

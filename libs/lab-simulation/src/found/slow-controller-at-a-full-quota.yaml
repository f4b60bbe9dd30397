# A deadline does not overwrite an unconfirmed header rule where there is no weight to move.
seed: 736256
site: { strategy: routed, routers: [alb] }
rollout:
  {
    spec:
      {
        progressDeadlineAbort: true,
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
  }
world: { ruleLag: 1198435 }
workers: 1
faults: {}
script:
  - { after: 15440482, do: world, change: { ruleQuota: 2 } }
  - { after: 1867411, do: deploy, version: v3 }
lastImage: false
viaObject: false

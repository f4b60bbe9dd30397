# A fix waited for ever to give a header route's requests back to the dead revision that it was to replace.
seed: 1823845
site: { strategy: routed, routers: [istio] }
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
                    { setHeaderRoute: { name: by-header } },
                  ],
              },
          },
      },
  }
world: {}
workers: 1
faults: {}
script:
  - { after: 264677, do: breakPods, version: v1 }
lastImage: false
viaObject: false

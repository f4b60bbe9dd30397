# The canary dies between the ALB's write and Istio's, so the shift is never verified.
seed: 1762092
site: { strategy: routed, routers: [alb, istio], pingPong: true }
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
                    { setWeight: 1 },
                    { pause: {} },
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
world: { ruleLag: 34694 }
workers: 1
faults: { kill: 0.1, refusal: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 112816, do: scale, replicas: 2 }
  - { after: 38235, do: promote }
  - { after: 46872, do: breakPods, version: v2 }
lastImage: false
viaObject: false

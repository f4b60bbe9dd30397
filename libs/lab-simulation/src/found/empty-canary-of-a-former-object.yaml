# The empty ReplicaSet of a canary that never had a pod changes owners too.
{
  seed: 831403,
  site:
    {
      strategy: routed,
      stableIngress: alb,
      hook: none,
      noProbe: true,
      unnamed: {},
      routers: [alb],
      pingPong: true,
      stickySeconds: 5,
    },
  rollout:
    {
      spec:
        {
          replicas: 4,
          minReadySeconds: 2,
          progressDeadlineAbort: true,
          strategy:
            {
              canary:
                {
                  steps:
                    [
                      {
                        experiment:
                          {
                            templates: [{ name: canary, specRef: canary, weight: 50 }],
                            duration: 1,
                            scaleDownDelaySeconds: 0,
                          },
                      },
                      { setWeight: 75 },
                      { pause: { duration: 20 } },
                    ],
                  maxSurge: 0,
                  maxUnavailable: 100%,
                  abortScaleDownDelaySeconds: 60,
                  scaleDownDelaySeconds: 60,
                },
            },
        },
    },
  world:
    {
      ruleLag: 5124,
      listenerSkew: 1334,
      healthCheck: 5104,
      weightPropagation: 3038,
      targetPropagation: 236,
      readinessGates: true,
    },
  workers: 2,
  faults: { refusal: 0.3, lostReply: 0.3, throttle: 0.03 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 13742, do: crash },
      { after: 24552, do: undo },
      { after: 2551, do: disown },
      { after: 21773, do: takeBack, via: api },
      { after: 4683, do: deleteObject },
    ],
  lastImage: true,
  viaObject: true,
}

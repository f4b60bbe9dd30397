# A new object that finds orphaned ReplicaSets does not take the canary for the stable revision.
seed: 5234
site:
  { strategy: routed, canaryIngress: alb, roleSelectors: true, routers: [alb], stickySeconds: 13 }
rollout:
  {
    metadata: { annotations: { sluice/on-new-revision: queue } },
    spec:
      {
        replicas: 1,
        minReadySeconds: 10,
        strategy:
          {
            canary:
              {
                steps: [{ setWeight: 75 }],
                analysis:
                  {
                    templates: [{ templateName: endless }],
                    args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                    startingStep: 2,
                  },
                maxSurge: 0,
                maxUnavailable: 100%,
                abortScaleDownDelaySeconds: 0,
                scaleDownDelaySeconds: 1,
              },
          },
      },
  }
world:
  {
    ruleLag: 26200,
    targetLag: 1950,
    weightPropagation: 19,
    targetPropagation: 502,
    readinessGates: true,
  }
workers: 2
faults: { latency: 0.03, lostReply: 0.3, throttle: 0.03, databaseError: 0.3, badMetric: 0.1 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    {
      after: 21001,
      do: edit,
      patch:
        {
          spec:
            {
              strategy:
                {
                  canary:
                    { steps: [{ setWeight: 25 }, { pause: { duration: 2 } }, { setWeight: 33 }] },
                },
            },
        },
    },
    { after: 28139, do: promote },
    { after: 62962, do: freeze },
    { after: 66867, do: orphan },
    { after: 13355, do: takeBack, via: object },
  ]
lastImage: false
viaObject: true

# An ended experiment's pods are not kept for a stable revision that is meant to have none.
{
  seed: 829972,
  site:
    {
      strategy: routed,
      instanceTargets: true,
      hook: none,
      noProbe: true,
      unnamed: {},
      routers: [alb, istio],
      pingPong: true,
    },
  rollout:
    {
      spec:
        {
          replicas: 5,
          revisionHistoryLimit: 1,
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
                      {
                        experiment:
                          {
                            templates: [{ name: canary, specRef: canary, weight: 50, replicas: 2 }],
                            duration: 30,
                            scaleDownDelaySeconds: 5,
                          },
                      },
                      { setWeight: 0 },
                      { setWeight: 100 },
                      {
                        experiment:
                          {
                            templates:
                              [
                                { name: stable, specRef: stable, weight: 0 },
                                {
                                  name: canary,
                                  specRef: canary,
                                  weight: 0,
                                  metadata: { labels: { group: canary } },
                                },
                              ],
                            duration: 1,
                            analyses:
                              [
                                {
                                  name: compare,
                                  templateName: once,
                                  args:
                                    [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                                  requiredForCompletion: true,
                                },
                              ],
                          },
                      },
                      {
                        setMirrorRoute:
                          {
                            name: copies,
                            match: [{ path: { prefix: /cart }, method: { exact: GET } }],
                            percentage: 35,
                          },
                      },
                    ],
                  replicaProgressThreshold: { type: Pods, value: 1 },
                  abortScaleDownDelaySeconds: 60,
                  dynamicStableScale: true,
                  minPodsPerReplicaSet: 2,
                },
            },
        },
    },
  world: { ruleLag: 49197, listenerSkew: 136, weightPropagation: 861 },
  workers: 2,
  faults:
    { stall: 0.1, lateWrite: 0.3, throttle: 0.3, databaseError: 0.1, badJob: 0.1, badMetric: 0.03 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 511773, pounces: true, do: pause },
      { after: 157416, do: world, change: { awsThrottled: true } },
      { after: 116, do: freeze },
      { after: 511773, pounces: true, do: deploy, version: v2 },
      { after: 108695, do: world, change: { awsThrottled: false } },
      { after: 511773, pounces: true, do: promoteFull },
      { after: 24336, do: deploy, version: v3 },
      {
        after: 511773,
        pounces: true,
        do: world,
        change: { throttledCalls: [CreateRule, DeleteRule, SetRulePriorities] },
      },
    ],
  lastImage: false,
  viaObject: false,
}

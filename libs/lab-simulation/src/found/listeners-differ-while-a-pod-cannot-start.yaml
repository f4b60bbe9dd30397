# Each listener is judged by the share that it had itself when the pods were last enough.
{
  seed: 824623,
  site: { strategy: routed, routers: [alb], pingPong: true },
  rollout:
    {
      spec:
        {
          replicas: 7,
          revisionHistoryLimit: 1,
          strategy:
            {
              canary:
                {
                  steps:
                    [
                      { pause: {} },
                      { setWeight: 90 },
                      { setWeight: 50 },
                      {
                        experiment:
                          {
                            templates:
                              [
                                {
                                  name: stable,
                                  specRef: stable,
                                  weight: 20,
                                  service: { name: trial-stable },
                                },
                                { name: canary, specRef: canary, weight: 20 },
                              ],
                            duration: 1,
                            analyses:
                              [
                                {
                                  name: compare,
                                  templateName: streak,
                                  args:
                                    [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                                  requiredForCompletion: false,
                                },
                              ],
                          },
                      },
                      { pause: { duration: 24 } },
                    ],
                  abortScaleDownDelaySeconds: 5,
                  scaleDownDelaySeconds: 1,
                },
            },
        },
    },
  world:
    { ruleLag: 6075, podStart: 4067, listenerSkew: 17194, healthCheck: 1759, readinessGates: true },
  workers: 3,
  faults: { latency: 0.3, lateWrite: 0.1, throttle: 0.03 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 151278, pounces: true, do: stopStarting, version: v1 },
      { after: 2047, do: wipe },
      { after: 1132, do: database, up: false },
      { after: 573, do: crash },
      { after: 15921, do: crash },
      { after: 44544, do: scale, replicas: 8 },
      { after: 151278, pounces: true, do: undo },
      { after: 213, do: database, up: true },
      { after: 151278, pounces: true, do: remove },
      { after: 151278, pounces: true, do: stopStarting, version: v1 },
      { after: 30123, do: rollback, toVersion: v1 },
      { after: 26522, do: promote },
      { after: 14583, do: deploy, version: v3 },
    ],
  lastImage: false,
  viaObject: false,
}

# A write that is refused does not hide from the status that the release waits for a person.
{
  seed: 847828,
  site:
    {
      strategy: routed,
      disruptionBudget: true,
      unnamed: {},
      routers: [alb],
      pingPong: true,
      secondIngress: true,
    },
  rollout:
    {
      spec:
        {
          replicas: 3,
          strategy:
            {
              canary:
                {
                  steps:
                    [
                      {
                        experiment:
                          {
                            templates:
                              [
                                {
                                  name: stable,
                                  specRef: stable,
                                  weight: 5,
                                  metadata: { labels: { group: stable } },
                                },
                                {
                                  name: canary,
                                  specRef: canary,
                                  weight: 5,
                                  service: { name: trial-canary },
                                },
                              ],
                            duration: 600,
                            analyses:
                              [
                                {
                                  name: compare,
                                  templateName: endless,
                                  args:
                                    [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                                  requiredForCompletion: false,
                                },
                              ],
                            scaleDownDelaySeconds: 0,
                          },
                      },
                      { setWeight: 1 },
                      {
                        analysis:
                          {
                            templates: [{ templateName: streak }],
                            args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                          },
                      },
                      { pause: {} },
                      { pause: {} },
                    ],
                  abortScaleDownDelaySeconds: 0,
                },
            },
        },
    },
  world: { ruleLag: 5419, podStart: 8516, healthCheck: 4343, readinessGates: true },
  workers: 1,
  faults: { lostReply: 0.3, throttle: 0.3, skew: 0.03 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 58228, do: restart },
      { after: 2601, do: promoteFull },
      { after: 33767, do: breakPods, version: v1 },
      { after: 32666, do: promoteFull },
      { after: 17070, do: rollback },
      { after: 199, do: deploy, version: v3 },
      { after: 41232, do: promoteFull },
      { after: 2442, do: pause },
    ],
  lastImage: false,
  viaObject: false,
}

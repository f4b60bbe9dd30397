# An experiment's requests do not go back to a dead lane once the canary has become the fallback.
{
  seed: 830759,
  site:
    { strategy: routed, canaryIngress: alb, routers: [gateway], pingPong: true, stickySeconds: 1 },
  rollout:
    {
      spec:
        {
          replicas: 3,
          minReadySeconds: 2,
          strategy:
            {
              canary:
                {
                  steps:
                    [
                      { setWeight: 10 },
                      {
                        experiment:
                          {
                            templates:
                              [
                                { name: stable, specRef: stable, weight: 45 },
                                { name: canary, specRef: canary, weight: 45 },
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
                          },
                      },
                      { setWeight: 0 },
                      { setWeight: 50 },
                      { pause: { duration: 18 } },
                      { pause: {} },
                    ],
                  stableMetadata: { labels: { role: stable } },
                  canaryMetadata: { labels: { role: canary } },
                  abortScaleDownDelaySeconds: 60,
                  minPodsPerReplicaSet: 2,
                },
            },
        },
    },
  world: { ruleLag: 1699, healthCheck: 154, targetPropagation: 42 },
  workers: 3,
  faults: { badJob: 0.03, skew: 0.03, badMetric: 0.03 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 415, do: restart },
      { after: 3488, do: breakPods, version: v1 },
      { after: 21844, do: scale, replicas: 7 },
      { after: 2764, do: undo },
      { after: 10, do: deploy, version: v3 },
      { after: 22384, do: undo },
      { after: 12245, do: promote },
      { after: 17391, do: promote },
      { after: 12538, do: undo },
    ],
  lastImage: false,
  viaObject: false,
}

# A ReplicaSet that loses its owner reference in time is spared, and its requests are judged again.
{
  seed: 832927,
  site: { strategy: routed, canaryIngress: alb, routers: [gateway], pingPong: true },
  rollout:
    {
      spec:
        {
          replicas: 5,
          progressDeadlineSeconds: 26,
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
                                { name: stable, specRef: stable, weight: 50 },
                                { name: canary, specRef: canary, weight: 50 },
                              ],
                            duration: 30,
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
                      { pause: {} },
                      {
                        setHeaderRoute:
                          {
                            name: by-header,
                            match: [{ headerName: x-canary, headerValue: { exact: yes } }],
                          },
                      },
                      { pause: {} },
                    ],
                  abortScaleDownDelaySeconds: 0,
                },
            },
        },
    },
  world:
    {
      ruleLag: 35150,
      listenerSkew: 1956,
      targetLag: 171,
      targetPropagation: 171,
      admissionWebhook: false,
    },
  workers: 1,
  faults: { refusal: 0.1 },
  script:
    [
      { after: 236, do: disown },
      { after: 406, do: takeBack, via: api },
      { after: 114, do: deleteObject },
      { after: 0, do: deploy, version: v2 },
      { after: 211863, do: world, change: { ruleQuota: 2 } },
      { after: 513800, do: promote },
      { after: 8, do: abort },
    ],
  lastImage: false,
  viaObject: true,
}

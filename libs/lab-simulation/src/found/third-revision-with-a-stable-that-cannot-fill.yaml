# The revision that stays in a selector beside a fix has grown to full size first.
{
  seed: 3830,
  site: { strategy: blueGreen, stableIngress: nginx, roleSelectors: true },
  rollout:
    {
      spec:
        {
          replicas: 1,
          strategy:
            {
              blueGreen:
                {
                  previewReplicaCount: 2,
                  prePromotionAnalysis:
                    {
                      templates: [{ templateName: streak }],
                      args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                    },
                },
            },
        },
    },
  world: {},
  workers: 3,
  faults: { lostReply: 0.1, lateWrite: 0.3, skew: 0.3 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 92913, pounces: true, do: scale, replicas: 2 },
      { after: 92913, pounces: true, do: stopStarting, version: v1 },
      { after: 92913, pounces: true, do: deploy, version: v3 },
    ],
  lastImage: false,
  viaObject: false,
}

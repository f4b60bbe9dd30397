# A former stable that is released again keeps its role until the present one has settled.
{
  seed: 4351,
  site: { strategy: routed, unnamed: { selects: stable }, routers: [alb], pingPong: true },
  rollout:
    {
      spec:
        {
          replicas: 2,
          strategy:
            {
              canary:
                {
                  analysis:
                    {
                      templates: [{ templateName: streak }],
                      args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                    },
                },
            },
        },
    },
  world: { ruleLag: 5407, listenerSkew: 13926, targetPropagation: 1778 },
  workers: 2,
  faults: { kill: 0.03, refusal: 0.3, lateWrite: 0.03, databaseError: 0.03, badWatch: 0.3 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 26539, do: deploy, version: v3 },
      { after: 117663, pounces: true, do: undo },
    ],
  lastImage: false,
  viaObject: false,
}

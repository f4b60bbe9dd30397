# After a wipe, an edit of the workloadRef is rolled back, and the checkpoint is taken over a second time.
seed: 11004921
site: { strategy: routed, workloadRef: onsuccess, unnamed: { ingress: nginx }, routers: [alb] }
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
                    {
                      experiment:
                        {
                          templates:
                            [
                              {
                                name: stable,
                                specRef: stable,
                                weight: 50,
                                service: { name: trial-stable },
                              },
                              { name: canary, specRef: canary, weight: 50, replicas: 2 },
                            ],
                          duration: 1,
                          analyses:
                            [
                              {
                                name: compare,
                                templateName: job,
                                args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                                requiredForCompletion: true,
                              },
                            ],
                          scaleDownDelaySeconds: 0,
                        },
                    },
                  ],
              },
          },
      },
  }
world: { healthCheck: 3182, targetLag: 10467 }
workers: 3
faults: { lostReply: 0.03, databaseError: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 23121, do: wipe }
  - { after: 7376, do: abort }
  - { after: 30659, do: deploy, version: v3 }
  - { after: 13346, do: rollback }
  - { after: 3516, do: database, up: false }
lastImage: false
viaObject: false

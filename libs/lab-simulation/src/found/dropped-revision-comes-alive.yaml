# A selector that was to leave a revision while nothing served must not, once only that revision does.
seed: 40939
site:
  { strategy: routed, canaryIngress: alb, workloadRef: never, routers: [gateway], pingPong: true }
rollout:
  {
    spec:
      {
        replicas: 1,
        strategy:
          {
            canary:
              {
                analysis:
                  { templates: [{ templateName: job }], args: [{ name: hash, value: any }] },
              },
          },
      },
  }
world: {}
workers: 2
faults: { kill: 0.1, lostReply: 0.1, lateWrite: 0.03 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 106948, do: deploy, version: v3 },
    { after: 24175, do: breakPods, version: v2 },
    { after: 107397, do: abort },
  ]
lastImage: false
viaObject: false

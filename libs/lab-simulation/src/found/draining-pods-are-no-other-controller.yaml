# A ReplicaSet that is above its size while pods drain has not been resized by another controller.
seed: 3478
site: { strategy: routed, routers: [alb], pingPong: true, secondIngress: true }
rollout:
  {
    spec:
      {
        replicas: 3,
        progressDeadlineAbort: true,
        strategy:
          {
            canary:
              {
                steps:
                  [
                    { setWeight: 50 },
                    { setWeight: 1 },
                    { setWeight: 10 },
                    { setWeight: 1 },
                    { pause: { duration: 18 } },
                  ],
                stableMetadata: { labels: { role: stable } },
                canaryMetadata: { labels: { role: canary } },
                replicaProgressThreshold: { type: Pods, value: 1 },
                abortScaleDownDelaySeconds: 60,
              },
          },
      },
  }
world:
  { ruleLag: 852, podStart: 18593, listenerSkew: 38, healthCheck: 16697, weightPropagation: 3308 }
workers: 3
faults: { lostReply: 0.3, throttle: 0.1, badWatch: 0.3 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 70542, do: deploy, version: v3 },
    { after: 5333, do: promote },
    { after: 2, do: stopStarting, version: v1 },
    { after: 64167, do: deploy, version: v4 },
    { after: 72631, do: abort },
    { after: 897, do: orphan },
    { after: 193, do: takeBack, via: api },
  ]
lastImage: true
viaObject: true

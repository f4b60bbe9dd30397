# A pair is taken up afresh while only its second revision serves, so that one needs the new label first.
{
  seed: 21002,
  site: { strategy: blueGreen, stableIngress: alb, canaryIngress: alb },
  rollout:
    {
      spec:
        { replicas: 1, minReadySeconds: 9, strategy: { blueGreen: { previewReplicaCount: 2 } } },
    },
  world: { targetPropagation: 5920 },
  workers: 1,
  faults: { kill: 0.1, lostReply: 0.1, throttle: 0.3, badWatch: 0.3 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 2, do: abort },
      { after: 42843, do: breakPods, version: v1 },
      { after: 44965, do: deploy, version: sick },
      { after: 17126, do: deploy, version: bad },
    ],
  lastImage: false,
  viaObject: true,
}

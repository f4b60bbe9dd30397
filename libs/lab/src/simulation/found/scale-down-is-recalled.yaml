# The stable dies between the decision to remove the canary's last pod and its write.
{
  seed: 9725,
  site: { strategy: basic, canaryIngress: alb, workloadRef: progressively },
  rollout: { spec: { replicas: 2 } },
  world: { targetLag: 205 },
  workers: 3,
  faults: { kill: 0.3, lostReply: 0.3, lateWrite: 0.3, badJob: 0.1 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 193868, do: pause },
      {
        after: 644055,
        pounces: true,
        do: edit,
        patch:
          {
            spec: { strategy: { canary: { steps: [{ pause: { duration: 15 } }, { pause: {} }] } } },
          },
      },
      { after: 644055, pounces: true, do: breakPods, version: v1 },
      { after: 64970, do: breakPods, version: v1 },
    ],
  lastImage: false,
  viaObject: false,
}

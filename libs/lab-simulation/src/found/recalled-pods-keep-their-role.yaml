# Pods that come back from a drain keep the role by which a Service selects them, since the new stable has died.
seed: 613842
site:
  {
    strategy: routed,
    hook: no-sleep,
    unnamed: { selects: stable, ingress: nginx },
    routers: [alb],
    pingPong: true,
    secondIngress: true,
  }
rollout:
  {
    spec:
      {
        replicas: 1,
        progressDeadlineSeconds: 22,
        strategy: { canary: { steps: [{ pause: {} }] } },
      },
  }
world: { podStart: 69058, listenerSkew: 29559 }
workers: 1
faults: { latency: 0.1, refusal: 0.3, lostReply: 0.1, throttle: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 181759, do: promoteFull }
  - { after: 99292, do: scale, replicas: 2 }
  - { after: 215207, do: breakPods, version: v2 }
lastImage: false
viaObject: false

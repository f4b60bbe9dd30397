# A pod that an ALB's Service selected only for a moment may be registered after it has left.
seed: 415177
site: { strategy: routed, canaryIngress: alb, hook: none, routers: [nginx] }
rollout: {}
world: { targetLag: 9179, targetPropagation: 4989 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - {
      after: 6586,
      do: edit,
      patch:
        {
          spec:
            { strategy: { canary: { steps: [{ pause: {} }, { setWeight: 100 }, { pause: {} }] } } },
        },
    }
lastImage: false
viaObject: false

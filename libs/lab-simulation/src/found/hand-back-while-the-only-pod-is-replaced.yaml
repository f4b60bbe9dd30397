# Both lanes lose the one pod that they share, and traffic goes from one to the other meanwhile.
seed: 600487
site: { strategy: routed, stableIngress: alb, routers: [gateway-alb] }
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
                  {
                    templates: [{ templateName: streak }],
                    args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                  },
              },
          },
      },
  }
world: { ruleLag: 11742, targetLag: 95, healthCheck: 141 }
workers: 1
faults: { kill: 0.03, lateWrite: 0.03, skew: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 56449, do: evict, pod: 3 }
lastImage: false
viaObject: false

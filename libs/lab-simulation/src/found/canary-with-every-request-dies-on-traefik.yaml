# There the stable revision takes everything in one write, so it must have kept its pods.
seed: 1717491
site: { strategy: routed, routers: [traefik] }
rollout:
  {
    spec:
      {
        strategy:
          { canary: { steps: [{ setWeight: 100 }, { pause: {} }], dynamicStableScale: true } },
      },
  }
world: {}
workers: 1
faults: {}
script: [{ after: 0, do: deploy, version: v2 }, { after: 1232311, do: breakPods, version: v2 }]
lastImage: false
viaObject: false

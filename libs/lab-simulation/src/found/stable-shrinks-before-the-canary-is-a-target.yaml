# shop-extra selects both revisions, and its ALB is still checking the new pods.
seed: 1764505
site: { strategy: routed, unnamed: {}, routers: [gateway-elsewhere], pingPong: true }
rollout:
  {
    spec:
      {
        strategy:
          { canary: { steps: [{ setWeight: 100 }, { pause: {} }], dynamicStableScale: true } },
      },
  }
world: { healthCheck: 7554 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
lastImage: false
viaObject: false

# A stable that is slow to grow again keeps its goal.
seed: 680
site: { strategy: routed, routers: [gateway], pingPong: true }
rollout:
  {
    spec:
      {
        strategy:
          {
            canary:
              {
                steps: [{ setWeight: 100 }, { pause: {} }, { setWeight: 75 }],
                dynamicStableScale: true,
              },
          },
      },
  }
world: { podStart: 86379 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
lastImage: false

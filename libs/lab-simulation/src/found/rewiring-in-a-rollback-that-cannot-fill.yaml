# The fix has to go first, since that rollback never comes to rest.
seed: 1783285
site: { strategy: routed, routers: [nginx] }
rollout: { spec: { replicas: 2, minReadySeconds: 9 } }
world: { weightPropagation: 10412 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 238346, do: rollback, toVersion: v1 }
  - { after: 1424, do: stopStarting, version: v1 }
  - {
      after: 10569,
      do: edit,
      patch:
        {
          spec:
            {
              strategy:
                {
                  canary:
                    {
                      trafficRouting:
                        {
                          managedRoutes: [{ name: copies }, { name: by-header }, { name: other-2 }],
                        },
                    },
                },
            },
        },
    }
  - { after: 6770, do: scale, replicas: 5 }
lastImage: false
viaObject: false

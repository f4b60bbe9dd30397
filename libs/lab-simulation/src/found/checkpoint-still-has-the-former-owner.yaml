# A checkpoint from before an object was deleted brought its ownership back, and the rollout that had been applied since was let go.
seed: 1830540
site: { strategy: blueGreen }
rollout:
  {
    spec:
      {
        replicas: 7,
        strategy: { blueGreen: { previewReplicaCount: 1, autoPromotionEnabled: false } },
      },
  }
world: {}
workers: 1
faults: { stall: 0.1, badWatch: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 84129, pounces: true, do: world, change: { throttledCalls: [] } }
  - { after: 384, do: crash }
  - { after: 14993, do: orphan }
  - { after: 1541, do: takeBack, via: api }
  - { after: 84212, pounces: true, do: world, change: { awsThrottled: false } }
  - { after: 8279, do: database, up: false }
  - { after: 150, do: abort }
lastImage: false
viaObject: true

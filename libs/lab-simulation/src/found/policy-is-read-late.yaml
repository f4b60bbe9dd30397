# A pipeline tries a refused image again, since the edit of the policy may be unread.
seed: 41351
site: { strategy: blueGreen }
rollout: { metadata: { annotations: { sluice/on-new-revision: reject } } }
world: {}
workers: 1
faults: { kill: 0.3 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 31264, do: breakPods, version: v2 },
    { after: 695, do: database, up: false },
    { after: 94615, do: promoteFull },
  ]
lastImage: false
viaObject: true

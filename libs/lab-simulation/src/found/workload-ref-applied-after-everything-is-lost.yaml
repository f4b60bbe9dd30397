# With no log and no ReplicaSet left, a Rollout with a workloadRef starts afresh and is not held.
seed: 734048
site: { strategy: blueGreen, workloadRef: progressively }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - { after: 182129, do: wipe }
  - { after: 1056, do: deleteObject }
lastImage: false
viaObject: true

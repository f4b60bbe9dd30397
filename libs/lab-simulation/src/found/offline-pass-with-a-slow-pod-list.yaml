# An offline pass whose list of pods has stalled takes off no label that a later pass has put on.
seed: 736311
site: { strategy: basic, canaryIngress: alb, workloadRef: progressively }
rollout: { spec: { replicas: 3 } }
world: { podStart: 1438, weightPropagation: 262, targetPropagation: 17 }
workers: 1
faults: { stall: 0.3, lostReply: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 53536, do: deploy, version: bad }
  - { after: 181041, pounces: true, do: abort }
  - { after: 48886, do: world, change: { awsThrottled: true } }
  - { after: 27564, do: abort }
  - { after: 40173, do: deploy, version: v3 }
  - { after: 3371, do: database, up: false }
  - { after: 6568, do: crash }
  - { after: 5243, do: database, up: true }
  - { after: 26275, do: abort }
  - { after: 181041, pounces: true, do: scale, replicas: 8 }
  - { after: 6565, do: edit, patch: { spec: { paused: true } } }
lastImage: false
viaObject: false

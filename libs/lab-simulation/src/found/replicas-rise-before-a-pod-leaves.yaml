# A pod that was chosen to go stays, if the replicas rise before it has left its Services.
seed: 714878
site: { strategy: basic, canaryIngress: alb }
rollout: { spec: { replicas: 5 } }
world: { ruleLag: 28632 }
workers: 1
faults: { kill: 0.3, lostReply: 0.3, lateWrite: 0.1, badWatch: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 112646, do: crash }
  - { after: 79606, do: crash }
  - { after: 356127, pounces: true, do: edit, patch: { spec: { paused: true } } }
  - { after: 14257, do: scale, replicas: 6 }
lastImage: false
viaObject: false
